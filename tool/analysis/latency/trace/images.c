// SPDX-License-Identifier: GPL-2.0
/* The code is read from its files, and so is without the probes' breakpoints, which trap unrun. */
#include "analysis/latency/trace/images.h"

#ifdef HAVE_LIBIPT
#include <intel-pt.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "util/alloc.h"

#define SLOT_SIZE 128 /* in the page of probed instructions. The first is the return probe's */

struct process_image {
	struct images *images;
	pid_t pid;
	struct pt_image *image;
	uint64_t slots;	 /* that page, once it has been met */
	uint64_t missed; /* an address whose file it lacks, or 0 */
	uint64_t tried;	 /* the start of the last mapping that was offered */
};

static bool is_in_slots(const struct process_image *image, uint64_t ip)
{
	return image->slots && ip - image->slots < (uint64_t)getpagesize();
}

uint64_t image_own_address(const struct process_image *image, uint64_t ip)
{
	return is_in_slots(image, ip) && ip - image->slots >= SLOT_SIZE ?
		       image->images->trap + ip % SLOT_SIZE :
		       ip;
}

/* A return probe's code enters the kernel, and on some kernels then returns. Only that matters. */
static int read_trampoline(uint8_t *buffer, size_t size, uint64_t offset)
{
	const char *code = offset ? "\xc3" : "\x0f\x05";

	size = MIN(size, strlen(code));
	memcpy(buffer, code, size);
	return (int)size;
}

static int read_code(uint8_t *buffer, size_t size,
		     const struct pt_asid *asid __attribute__((unused)), uint64_t ip, void *context)
{
	struct process_image *image = context;
	const struct flow_code *code = image->images->code;
	const struct map *map = spaces_map(code->spaces, image->pid, ip);

	if (!map)
		return -pte_nomap;
	if (!strcmp(map->path, "[uprobes]"))
		image->slots = map->start;
	else
		image->missed = ip;
	if (is_in_slots(image, ip) && ip - image->slots < SLOT_SIZE)
		return read_trampoline(buffer, size, ip - image->slots);
	size = symbols_read(code->symbols,
			    spaces_code(code->spaces, image->pid, image_own_address(image, ip)),
			    buffer, size);
	if (size)
		return (int)size;
	image->images->lacking = map->path;
	return -pte_nomap;
}

void image_catch_up(struct process_image *image)
{
	const struct flow_code *code = image->images->code;
	uint64_t address = image->missed;
	const struct map *map;
	AUTO_FREE char *path = NULL;
	int fd, section;

	if (!address)
		return;
	image->missed = 0;
	fd = symbols_file(code->symbols, spaces_code(code->spaces, image->pid, address));
	map = spaces_map(code->spaces, image->pid, address);
	if (fd < 0 || !map || map->start == image->tried)
		return;
	image->tried = map->start;
	path = xasprintf("/proc/self/fd/%d", fd);
	section = pt_iscache_add_file(image->images->sections, path, map->offset,
				      map->end - map->start, map->start);
	if (section > 0)
		pt_image_add_cached(image->image, image->images->sections, section, NULL);
}

struct process_image *images_of(struct images *images, pid_t pid)
{
	struct process_image *image;

	for (size_t i = images->nr; i--;)
		if (images->at[i]->pid == pid)
			return images->at[i];
	image = *APPEND(images->at, images->nr) = xcalloc(1, sizeof(*image));
	*image = (struct process_image){ images, pid, .image = pt_image_alloc(NULL) };
	pt_image_set_callback(image->image, read_code, image);
	return image;
}

struct pt_image *image_for_decoder(const struct process_image *image)
{
	return image->image;
}

void images_init(struct images *images, const struct flow_code *code)
{
	*images = (struct images){ code, .sections = pt_iscache_alloc(NULL) };
	/* Or a file is mapped again, and its blocks decoded again, whenever the flow returns. */
	pt_iscache_set_limit(images->sections, UINT64_MAX);
}

void images_free(struct images *images)
{
	for (size_t i = 0; i < images->nr; i++) {
		pt_image_free(images->at[i]->image);
		free(images->at[i]);
	}
	free(images->at);
	pt_iscache_free(images->sections);
}
#endif
