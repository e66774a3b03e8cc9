// SPDX-License-Identifier: GPL-2.0
/* Prints the flags that cmpxchg8b and cmpxchg16b leave when they succeed after an addition. */
#include <stdalign.h>
#include <stdio.h>

/* The addition sets no flag, but its operand has the bits of many. */
#define FLAGS_AFTER(instruction)                                                               \
	({                                                                                     \
		static alignas(16) unsigned long pair[2];                                      \
		unsigned long flags = 1;                                                       \
		__asm__ volatile(                                                              \
			"lea -128(%%rsp), %%rsp; pushq $2; popfq; add $0x8d5, %0;" instruction \
			" (%2); pushfq; pop %0; lea 128(%%rsp), %%rsp"                         \
			: "+&r"(flags), "+m"(pair)                                             \
			: "r"(pair), "a"(0L), "d"(0L), "b"(0L), "c"(0L)                        \
			: "cc");                                                               \
		flags;                                                                         \
	})

int main(void)
{
	printf("%lx %lx\n", FLAGS_AFTER("cmpxchg8b"), FLAGS_AFTER("cmpxchg16b"));
	return 0;
}
