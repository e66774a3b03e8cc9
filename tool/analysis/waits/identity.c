// SPDX-License-Identifier: GPL-2.0
/* A lock goes by its variable, and failing that by its address or by the function that takes it. */
#include "analysis/waits/identity.h"

#include <inttypes.h>
#include <string.h>

#include "analysis/waits/frames.h"
#include "util/alloc.h"

#define RWLOCK_FUTEX 8 /* where a pthread_rwlock_t has it */
#define WORD 4

/* "cache.lock", and not the members of the library's or the kernel's type inside that. */
static const char *variable_of(const struct ledger *ledger, struct data_spot spot, bool brief)
{
	static const char *const insides[] = { ".__data", ".__size",   ".__align", "._M_",  ".__m_",
					       ".rlock",  ".raw_lock", ".count",   ".owner" };
	struct datum datum;
	size_t length;

	if (!spot.anchor || !symbols_data(ledger->symbols, spot, WORD, &datum))
		return NULL;
	length = strlen(datum.field);
	for (size_t i = 0; i < ARRAY_SIZE(insides); i++) {
		const char *inside = strstr(datum.field, insides[i]);

		/* Names without a leading '_' are the kernel's, but a program may use them too. */
		if (inside &&
		    (insides[i][1] == '_' || !datum.object[0] || datum.object[0] == '[') &&
		    (size_t)(inside - datum.field) < length)
			length = inside - datum.field;
	}
	if (brief && memchr(datum.field, '[', length))
		return names_format(ledger->names, "locks in %s", datum.symbol);
	return names_format(ledger->names, "%.*s", (int)length, datum.field);
}

static const char *by_function(const struct ledger *ledger, const struct trace *trace,
			       enum wait_kind kind)
{
	const char *function =
		frames_label(ledger->symbols, frames_pick(ledger->symbols, trace, kind));

	return function ? names_format(ledger->names, "locks in %s", function) : NULL;
}

static struct identity one_lock(const struct ledger *ledger, const struct cause *cause, bool small)
{
	struct identity identity = { cause->name, small ? NULL : cause, .kind = cause->key.kind };
	enum stack_hint hint = cause->key.kind == WAIT_FUTEX ?
				       frames_futex_hint(ledger->symbols, cause->top.trace) :
				       HINT_NONE;
	uint64_t inside = hint == HINT_RWLOCK ? RWLOCK_FUTEX : 0;
	struct data_spot spot = { cause->spot.anchor, cause->spot.distance - inside };

	/* Any program may park a thread on a futex that happens to hold a lock's value. */
	if (hint == HINT_FOR_WORK || (identity.kind == WAIT_FUTEX && !hint && !cause->acts_as_lock))
		return (struct identity){ .kind = WAIT_FUTEX, .for_work = true };
	identity.name = identity.name ?: variable_of(ledger, spot, small);
	if (!identity.name && small)
		identity.name = by_function(ledger, cause->top.trace, identity.kind);
	else if (!identity.name)
		identity.name =
			names_format(ledger->names, "lock at 0x%" PRIx64, cause->address - inside);
	return identity;
}

struct identity identity_of(const struct ledger *ledger, const struct cause *cause,
			    const struct trace *trace, double small_ns)
{
	struct identity identity = { cause->name, cause->name ? NULL : cause->key.process,
				     cause->key.kind, !!(cause->key.traits & WAIT_FILE_LOCK),
				     .for_work = !!(cause->key.traits & WAIT_FOR_WORK) };
	enum stack_hint hint;

	if (wait_kind_is_lock(identity.kind) && cause->address)
		return one_lock(ledger, cause, cause->ns < small_ns);
	if (identity.kind == WAIT_FUTEX && identity.for_work) {
		hint = frames_futex_hint(ledger->symbols, trace);
		identity.for_work = hint < HINT_LOCK;
		if (hint > HINT_RWLOCK) {
			identity.name = hint == HINT_GIL ? "Python's GIL" : "Java monitors";
			return identity;
		}
	} else if (identity.kind == WAIT_OTHER && !identity.for_work && !cause->address) {
		identity.kind = frames_kernel_lock(ledger->symbols, trace);
		identity.name = frames_kernel_function(ledger->symbols, trace);
		identity.apart = NULL;
	}
	if (wait_kind_is_lock(identity.kind) && !identity.for_work)
		identity.name = by_function(ledger, trace, identity.kind);
	return identity;
}
