// SPDX-License-Identifier: GPL-2.0
/*
 * A weighted dot product over many particles, with the data laid out in two ways:
 *
 *   structs  an array of structs: each 128-byte particle is fetched for 24 bytes of it
 *   arrays   a struct of arrays: every byte that is fetched is used
 *
 * Both do three floating-point operations a particle, and print the same sum.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PARTICLES (1 << 21)

struct particle {
	double x, y;
	double velocity[3], force[3];
	double weight;
	double charge, radius;
	char name[40];
};

struct particles {
	double x[PARTICLES], y[PARTICLES], weight[PARTICLES];
	/* The other fields would be arrays too, which this loop never touches. */
};

static struct particle structs[PARTICLES] __attribute__((aligned(64)));
static struct particles arrays;

__attribute__((noinline)) static double dot_structs(const struct particle *all, double sum)
{
	for (int i = 0; i < PARTICLES; i++)
		sum += all[i].weight * all[i].x * all[i].y;
	return sum;
}

__attribute__((noinline)) static double dot_arrays(const struct particles *all, double sum)
{
	for (int i = 0; i < PARTICLES; i++)
		sum += all->weight[i] * all->x[i] * all->y[i];
	return sum;
}

int main(int argc, char **argv)
{
	char *rest = "";
	long passes = argc == 3 ? strtol(argv[2], &rest, 10) : 0;
	int as_structs = passes && !strcmp(argv[1], "structs");
	double sum = 0;

	if (*rest || passes < 1 || (!as_structs && strcmp(argv[1], "arrays") != 0))
		errx(2, "usage: dot structs|arrays PASSES");
	for (int i = 0; i < PARTICLES; i++) {
		*(as_structs ? &structs[i].x : &arrays.x[i]) = i % 7;
		*(as_structs ? &structs[i].y : &arrays.y[i]) = i % 5;
		*(as_structs ? &structs[i].weight : &arrays.weight[i]) = i % 3;
	}
	while (passes--)
		sum = as_structs ? dot_structs(structs, sum) : dot_arrays(&arrays, sum);
	printf("%.0f\n", sum);
	return 0;
}
