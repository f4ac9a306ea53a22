// SPDX-License-Identifier: GPL-2.0
#include "util.h"
#include "verbs.h"

int columns_main(int argc, char **argv)
{
	return -fail("--columns is private to ttmerge and ttreport");
}
