// SPDX-License-Identifier: GPL-2.0
/* Calls functions through which exceptions pass, as the kernel's return probe would not survive. */
#include <unistd.h>

#include <cstdio>
#include <stdexcept>

#define APART __attribute__((noipa))

namespace shop
{
APART void check(int order)
{
	if (order % 10 == 0)
		throw std::runtime_error("refused");
}

struct Cart {
	int total(int order);
};

struct Stock {
	int total(int order);
};

APART int Cart::total(int order)
{
	check(order);
	for (volatile int i = 0; i < 20000; i = i + 1)
		;
	return order;
}

APART int Stock::total(int order)
{
	return order + 1;
}

/* It ends by jumping into the C library. */
APART int confirm(int order)
{
	check(order);
	return usleep(1000);
}
} // namespace shop

int main()
{
	int refused = 0;

	for (int order = 1; order <= 100; order++) {
		try {
			shop::Cart().total(order);
		} catch (const std::exception &) {
			refused++;
		}
		try {
			shop::confirm(order);
		} catch (const std::exception &) {
			refused++;
		}
	}
	printf("%d refused\n", refused);
	return 0;
}
