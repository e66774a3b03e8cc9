// SPDX-License-Identifier: GPL-2.0
/*
 * In assembly, so that the ceilings do not depend on the compiler or its flags. Each arithmetic
 * loop has enough independent chains to hide the units' latency.
 */
#include "analysis/roofline/kernels.h"

/* clang-format off */
#define EACH(list, text) ".irp n," list "\n" text "\n.endr\n"
#define FIRST_7 "0,1,2,3,4,5,6"
#define NEXT_7 "7,8,9,10,11,12,13"
#define CHAINS FIRST_7 "," NEXT_7
#define NR_CHAINS 14

#if defined(__x86_64__)

#define VECTORS "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", \
		"xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15"

#define COMPUTE(name, before, turn, after) \
	static void name(size_t turns) \
	{ \
		__asm__ volatile(before ".p2align 6\n1:\n" turn "dec %0\njnz 1b\n" after \
				 : "+r"(turns) : : VECTORS, "cc"); \
	}

#define READ(name, load, vector, offsets, after) \
	static void name(const char *start, size_t gap, size_t step, size_t turns) \
	{ \
		const char *b = start + gap, *c = b + gap, *d = c + gap; \
		__asm__ volatile(".p2align 6\n1:\n" \
				 EACH(offsets, load " \\n(%0), %%" vector "0") \
				 EACH(offsets, load " \\n(%1), %%" vector "1") \
				 EACH(offsets, load " \\n(%2), %%" vector "2") \
				 EACH(offsets, load " \\n(%3), %%" vector "3") \
				 "add %5, %0\nadd %5, %1\nadd %5, %2\nadd %5, %3\n" \
				 "dec %4\njnz 1b\n" after \
				 : "+&r"(start), "+&r"(b), "+&r"(c), "+&r"(d), "+&r"(turns) \
				 : "r"(step) : VECTORS, "cc", "memory"); \
	}

#define FMA(v, type) EACH(CHAINS, "vfmadd231p" type " %%" v "14, %%" v "15, %%" v "\\n")
#define AVX(type) EACH(FIRST_7, "vmulp" type " %%ymm14, %%ymm\\n, %%ymm\\n") \
		  EACH(NEXT_7, "vaddp" type " %%ymm15, %%ymm\\n, %%ymm\\n")
#define SSE(type) EACH(FIRST_7, "mulp" type " %%xmm14, %%xmm\\n") \
		  EACH(NEXT_7, "addp" type " %%xmm15, %%xmm\\n")
#define SSE_ZERO EACH(CHAINS ",14,15", "xorps %%xmm\\n, %%xmm\\n")

COMPUTE(avx512_double, "vzeroall\n", FMA("zmm", "d"), "vzeroupper")
COMPUTE(avx512_single, "vzeroall\n", FMA("zmm", "s"), "vzeroupper")
COMPUTE(fma_double, "vzeroall\n", FMA("ymm", "d"), "vzeroupper")
COMPUTE(fma_single, "vzeroall\n", FMA("ymm", "s"), "vzeroupper")
COMPUTE(avx_double, "vzeroall\n", AVX("d"), "vzeroupper")
COMPUTE(avx_single, "vzeroall\n", AVX("s"), "vzeroupper")
COMPUTE(sse_double, SSE_ZERO, SSE("d"), "")
COMPUTE(sse_single, SSE_ZERO, SSE("s"), "")
READ(avx512_read, "vmovaps", "zmm", "0,64", "vzeroupper")
READ(avx_read, "vmovaps", "ymm", "0,32,64,96", "vzeroupper")
READ(sse_read, "movaps", "xmm", "0,16,32,48,64,80,96,112", "")

static const struct kernels avx512 = {
	"AVX-512", NR_CHAINS * 8 * 2, { avx512_double, avx512_single }, avx512_read
}, avx_fma = {
	"AVX with FMA", NR_CHAINS * 4 * 2, { fma_double, fma_single }, avx_read
}, avx = {
	"AVX", NR_CHAINS * 4, { avx_double, avx_single }, avx_read
}, sse = {
	"SSE2", NR_CHAINS * 2, { sse_double, sse_single }, sse_read
};
/* clang-format on */

int kernels_available(const struct kernels *list[KERNELS_MAX])
{
	int nr = 0;

	if (__builtin_cpu_supports("avx512f"))
		list[nr++] = &avx512;
	if (__builtin_cpu_supports("fma"))
		list[nr++] = &avx_fma;
	if (__builtin_cpu_supports("avx"))
		list[nr++] = &avx;
	list[nr++] = &sse;
	return nr;
}

#elif defined(__aarch64__)

/* clang-format off */
/* Four pipes with a latency of four want more chains. v8 to v15 are the caller's to keep. */
#define NEON_CHAINS "0,1,2,3,4,5,6,7,16,17,18,19,20,21,22,23,24,25,26,27"
#define NR_NEON_CHAINS 20
#define VECTORS "v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7", "v16", "v17", "v18", "v19", \
		"v20", "v21", "v22", "v23", "v24", "v25", "v26", "v27", "v30", "v31"

#define COMPUTE(name, lanes) \
	static void name(size_t turns) \
	{ \
		__asm__ volatile(EACH(NEON_CHAINS ",30,31", "movi v\\n\\().16b, #0") "1:\n" \
				 EACH(NEON_CHAINS, "fmla v\\n\\()." lanes ", v30." lanes ", v31." lanes) \
				 "subs %0, %0, #1\nb.ne 1b" \
				 : "+r"(turns) : : VECTORS, "cc"); \
	}

COMPUTE(neon_double, "2d")
COMPUTE(neon_single, "4s")

static void neon_read(const char *start, size_t gap, size_t step, size_t turns)
{
	const char *b = start + gap, *c = b + gap, *d = c + gap;

	__asm__ volatile("1:\n"
			 EACH("0,32,64,96", "ldp q0, q1, [%0, #\\n]")
			 EACH("0,32,64,96", "ldp q2, q3, [%1, #\\n]")
			 EACH("0,32,64,96", "ldp q4, q5, [%2, #\\n]")
			 EACH("0,32,64,96", "ldp q6, q7, [%3, #\\n]")
			 "add %0, %0, %5\nadd %1, %1, %5\nadd %2, %2, %5\nadd %3, %3, %5\n"
			 "subs %4, %4, #1\nb.ne 1b"
			 : "+&r"(start), "+&r"(b), "+&r"(c), "+&r"(d), "+&r"(turns)
			 : "r"(step) : VECTORS, "cc", "memory");
}
/* clang-format on */

int kernels_available(const struct kernels *list[KERNELS_MAX])
{
	static const struct kernels neon = {
		"NEON", NR_NEON_CHAINS * 2 * 2, { neon_double, neon_single }, neon_read
	};

	list[0] = &neon;
	return 1;
}

#else

int kernels_available(const struct kernels *list[KERNELS_MAX] __attribute__((unused)))
{
	return 0;
}

#endif
