// SPDX-License-Identifier: GPL-2.0
/* Make one TT_MEASURE request, as tt would not: measure KIND [SITE OPEN CLOSE PASSES] */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>

#include "common/measure.h"
#include "common/request.h"
#include "common/version.h"

int main(int argc, char **argv)
{
	struct tt_experiment how = {};
	struct tt_request r = { TT_VERSION, TT_MEASURE, atoi(argv[1]), (uintptr_t)&how };

	if (argc == 6) {
		how = (struct tt_experiment){
			atoi(argv[2]), atoi(argv[3]), atoi(argv[4]), atoi(argv[5]),
		};
		r.in_size = sizeof(how);
	}
	if (ioctl(open("/proc/" TT_PRIVATE_FILE, O_RDWR), TT_REQUEST, &r)) {
		perror("ioctl");
		return 2;
	}
	fputs(r.refusal.reason, stderr);
	return !!r.refusal.code;
}
