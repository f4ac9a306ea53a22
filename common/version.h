/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _TT_VERSION_H
#define _TT_VERSION_H

/* Of the module, tt and the packages. The makefiles read this line. */
#define TT_VERSION "1.1.0"

#endif /* _TT_VERSION_H */
