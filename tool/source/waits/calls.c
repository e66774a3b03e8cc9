// SPDX-License-Identifier: GPL-2.0
/* The system calls in which a thread may wait for something other than work. */
#include "source/waits/calls.h"

#include <sys/syscall.h>

const __u8 call_classes[NR_CALLS] = {
	[SYS_futex] = CALL_FUTEX,

	[SYS_nanosleep] = CALL_SLEEP,
	[SYS_clock_nanosleep] = CALL_SLEEP,

	[SYS_read] = CALL_READ,
	[SYS_readv] = CALL_READ,
	[SYS_pread64] = CALL_READ,
	[SYS_preadv] = CALL_READ,
	[SYS_preadv2] = CALL_READ,
	[SYS_recvfrom] = CALL_READ,
	[SYS_recvmsg] = CALL_READ,
	[SYS_recvmmsg] = CALL_READ,

	[SYS_write] = CALL_WRITE,
	[SYS_writev] = CALL_WRITE,
	[SYS_pwrite64] = CALL_WRITE,
	[SYS_pwritev] = CALL_WRITE,
	[SYS_pwritev2] = CALL_WRITE,
	[SYS_sendto] = CALL_WRITE,
	[SYS_sendmsg] = CALL_WRITE,
	[SYS_sendmmsg] = CALL_WRITE,
	[SYS_sendfile] = CALL_WRITE,
	[SYS_connect] = CALL_WRITE,
	[SYS_fsync] = CALL_WRITE,
	[SYS_fdatasync] = CALL_WRITE,

	[SYS_flock] = CALL_FILE_LOCK,
	[SYS_fcntl] = CALL_FILE_LOCK,

	[SYS_io_getevents] = CALL_ASYNC_IO,
	[SYS_io_pgetevents] = CALL_ASYNC_IO,
	[SYS_io_uring_enter] = CALL_ASYNC_IO,
};
