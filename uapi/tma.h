/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The generic netlink protocol of the tma module. This header is its only specification.
 *
 * Commands and attributes are only ever added. A client ignores reply attributes that it does not
 * know; the module refuses request attributes that it does not know. Every command needs
 * CAP_PERFMON or CAP_SYS_ADMIN in the initial user namespace (EPERM), and the family exists in the
 * initial network namespace only. A refusal carries an extended ack with a sentence for the user.
 * (Linux 6.1 drops that sentence when a dump is refused. A dump that fails midway has its error in
 * NLMSG_DONE.)
 *
 * Nests carry NLA_F_NESTED. Times are nanoseconds of CLOCK_BOOTTIME. A CPU mask is an array of
 * __u32, in which CPU n is bit n % 32 of word n / 32. Binary attributes are only 4-byte aligned.
 *
 * Terms
 * -----
 * A plan says what some CPUs count. Its always-on events each have a counter to themselves. Its
 * lanes are general counters that rotate through its sets: a set gives each lane an event, for one
 * slice of time. In a round, each set gets as many slices as its weight, in shuffled order.
 *
 * A collection is up to TMA_MAX_PLANS plans on disjoint CPUs. The standing collection outlives the
 * client that started it; there is one at most. A lease is a collection that takes the counters of
 * its own CPUs until its socket closes: all of them, or only the lanes.
 *
 * What is marked [2] or [3] needs a TMA_A_REVISION of that or more.
 *
 * A plan: the TMA_A_PLAN nest
 * ---------------------------
 *   TMA_PLAN_A_CPUS      CPU mask, not empty. CPUs that are offline join when they come online.
 *   TMA_PLAN_A_ALWAYS    struct tma_event[]. The first counts cycles, by which sets are scaled.
 *                        One other may be SLOTS, with TMA_EVENT_F_METRICS.
 *   TMA_PLAN_A_LANES     struct tma_event[], optional: the event with which each lane is claimed
 *                        from perf, most restricted first. It gives the lane its class, that is,
 *                        the counters that perf may put it on. If it uses an extra register
 *                        (offcore response, FRONTEND), the plan owns that register, and any lane
 *                        can use it. Always-on events and lanes are TMA_MAX_COUNTERS at most.
 *   TMA_PLAN_A_SETS      struct tma_event[sets][lanes], if there are lanes. All zeroes leaves a
 *                        lane unused. An event's counters must include all of its lane's. Its
 *                        extra register must be one that the plan owns, with one value per set.
 *                        Events that perf would move to a fixed counter (cycles, instructions) are
 *                        refused; cycles with a counter mask of 1 counts the same.
 *   TMA_PLAN_A_WEIGHTS   __u8[sets], optional, each at least 1, together TMA_MAX_ROUND at most.
 *   TMA_PLAN_A_SLICE_US  u32, rounded up to whole ticks. 0 means no timer: one set at most, no
 *                        history, and a slice ends, by an IPI, only when the CPU's sums are read,
 *                        or before SLOTS could wrap.
 *   TMA_PLAN_A_CHECK     struct tma_event that counts retired branches, if there are lanes.
 *                        Before a plan runs, each lane must count a known loop rightly with it.
 *   TMA_PLAN_A_NOTE      binary, optional. Kept for TMA_CMD_GET_PLAN and never looked at.
 *   TMA_PLAN_A_BY        u32, enum tma_by, optional: also keep sums for each key, that is, for each
 *                        cgroup of the unified hierarchy or each process that runs on the CPUs.
 *   TMA_PLAN_A_KEYS      u32, optional: how many keys, TMA_DEFAULT_KEYS if absent. All who come
 *                        while they are used up share key 0.
 *   TMA_PLAN_A_REUSE_KEYS  [2] flag. A key that has ended is evicted: its sums are added to key
 *                        0, and its place is free. That happens TMA_LINGER_S after its end if a
 *                        dump has shown it as ended, and sooner if a quarter of the places are not
 *                        free: first to those that were shown so, and to those with few cycles.
 *   TMA_PLAN_A_KEPT      [2] flag. The last set is the kept set: it has one event, which fits any
 *                        counter, and no turn, whatever its weight. While the lanes are lent, its
 *                        event has a counter, and it gets the turns of the sets with that event.
 *
 * In a lease, a plan with only TMA_PLAN_A_CPUS holds nothing on them: it frees their counters for
 * the client's own use of perf.
 *
 * TMA_CMD_GET_STATUS
 * ------------------
 * The reply has TMA_A_NOW, TMA_A_TSC_KHZ, TMA_A_MODULE_VERSION, TMA_A_REVISION (1 if absent), and
 * a nest for each of these that exists: TMA_A_STANDING; TMA_A_LEASE, which is the socket's own or
 * else the newest that is running; and [2] TMA_A_OTHER_LEASE for each lease of another socket,
 * oldest first.
 *
 *   TMA_COLLECTION_A_ID          u32, new at each start or lease
 *   TMA_COLLECTION_A_STATE       u32, enum tma_state
 *   TMA_COLLECTION_A_STARTED     u64 time
 *   TMA_COLLECTION_A_CHANGED     u64 time at which it entered its state
 *   TMA_COLLECTION_A_RUNNING_NS  u64, how long it has been in TMA_STATE_RUNNING
 *   TMA_COLLECTION_A_PLAN_IDS    __u32[]
 *   TMA_COLLECTION_A_HISTORY_S   u32, the seconds of history that it has room for
 *   TMA_COLLECTION_A_MEMORY      u64, the bytes that its sums and history take
 *   TMA_COLLECTION_A_PID         u32, the process that made it, as the caller sees it, if it does
 *   TMA_COLLECTION_A_TTL_MS      [2] u32, of a lease that expires
 *   TMA_COLLECTION_A_SHARES      [2] flag, of a lease that was taken with TMA_A_SHARE
 * and [2] if it has keys, each a u64 over all its plans:
 *   TMA_COLLECTION_A_KEYS_USED, TMA_COLLECTION_A_KEYS_EVICTED
 *   TMA_COLLECTION_A_KEYS_REFUSED  how often a task found no room
 *
 * TMA_CMD_GET_PLAN
 * ----------------
 * Takes TMA_A_PLAN_ID. The reply has that, TMA_A_PLAN as it was sent, and TMA_A_SLICE_US as
 * rounded. ENOENT if the plan is gone. Plans of ended leases are kept for the history's sake, the
 * last TMA_MAX_RETIRED of them.
 *
 * TMA_CMD_PROBE
 * -------------
 * Takes TMA_A_CPUS and TMA_A_EVENTS (struct tma_event[], TMA_MAX_PROBE at most). On each online
 * CPU, asks perf for the events in order, keeps those that fit, and then releases them all. The
 * reply has TMA_A_GRANTED, a __u16 for each CPU of the mask in ascending order, whose bit i says
 * that event i was granted. EBUSY if the module itself holds counters there: take an empty lease
 * first. ENODEV without a core PMU. EINVAL if perf does not know an event or its extra register.
 * With the flag TMA_A_SHARE [2], the module may hold always-on counters, and grants their events.
 *
 * TMA_CMD_START
 * -------------
 * Takes one or more TMA_A_PLAN, and TMA_A_HISTORY_S (TMA_DEFAULT_HISTORY_S if absent). Replaces a
 * stopped standing collection. All or nothing: after an error, all is as it was before.
 *   EINVAL      the plan is malformed, or perf does not accept one of its events
 *   EEXIST      the standing collection is running or paused
 *   EAGAIN      a lease has some of the CPUs
 *   EBUSY       perf did not grant a counter or an extra register
 *   ENODEV      there is no core PMU
 *   EOPNOTSUPP  the CPU or the kernel lacks something that the plan needs
 *   EIO         the check failed: on this kernel and CPU the module would count wrongly
 *
 * TMA_CMD_PAUSE, TMA_CMD_RESUME, TMA_CMD_STOP
 * -------------------------------------------
 * Act on the standing collection. Pause and stop hand every counter back; sums and history stay.
 * ENOENT if there is none or it is stopped, EALREADY if it is in that state. Resume fails as start
 * does, and the collection then stays paused.
 *
 * With the flag TMA_A_RECALL [2], pause and stop also put every lease into TMA_STATE_STOPPED, and
 * succeed if there was one. Its sums stay, and its socket's next lease fails with ECANCELED until
 * it has been released.
 *
 * TMA_CMD_LEASE, TMA_CMD_RELEASE, TMA_CMD_RENEW
 * ---------------------------------------------
 * Lease takes one or more TMA_A_PLAN, and fails as start does; EAGAIN if another socket's lease is
 * in the way. The holder may lease again, which replaces its plans and their sums. Release ends the
 * lease (ENOENT if the socket has none), as closing the socket does.
 *
 * A lease displaces the standing collection and older leases: its time is missing from their sums.
 * With the flag TMA_A_SHARE [2] it only borrows their lanes. Their always-on events go on counting,
 * for CPUs and keys, on one counter with the lease's where both events are the same, and a slice is
 * the shortest that any of them asks for. A plan that has the very sets of the lease, and no kept
 * set, gets their counts too.
 *
 * Either way, leased slices enter the standing collection's history under their own plan's id. But
 * those of a lease that shares enter as the standing plan's if the two differ in their always-on
 * events; and also, without a set, once the lease's plan is forgotten.
 *
 * Without TMA_A_TTL_MS [2], no other lease can be running beside a lease. With it (u32, from
 * TMA_MIN_TTL_MS to TMA_MAX_TTL_MS), there can be TMA_MAX_LEASES. On a CPU that they have in
 * common, the newer one has to wait until the older socket has held a lease for TMA_TURN_S, or, if
 * that has no events there, until its end. The older one cannot lease again under the newer.
 *
 * Such a lease expires that long after it was taken or last renewed. It is then in
 * TMA_STATE_PAUSED and holds nothing, and may be ended to make room for another. Renew [2] applies
 * to all leases of the calling process, from any socket (ENOENT if there is none). It also resumes
 * those that have expired, if nothing is in their way.
 *
 * TMA_CMD_GET_COUNTS, a dump
 * --------------------------
 * Without TMA_A_FROM, gives the running sums of the standing collection, or with the flag
 * TMA_A_LEASED those of TMA_A_LEASE. They lack the slice that is still open, unless the flag
 * TMA_A_FLUSH has it closed, at the cost of an IPI to each CPU.
 *
 * With TMA_A_FROM, gives history: the sums of the slices that ended after that time and no later
 * than TMA_A_TO (default: now). With TMA_A_STEP (at least TMA_MIN_STEP_NS), the span is cut into
 * windows of that length, each summed by itself. Windows in which nothing was held are left out.
 *
 * With the flag TMA_A_DIVIDE [3], a slice across a window's edge has its time, always-on counts and
 * metrics divided there, unless it lasted longer than TMA_DIVIDED_NS. Its set stays whole.
 * A window is then complete only that long after its end.
 *
 * TMA_A_CPUS limits the dump. ENOENT if there is no such collection; ESTALE if it is replaced
 * during the dump. For each CPU in ascending order, each window and each plan, a message has:
 *   TMA_A_CPU, TMA_A_PLAN_ID
 *   TMA_A_FROM, TMA_A_TO  the window, in history only
 *   TMA_A_HELD_NS         u64, the time that the sums stand for, idle time included
 *   TMA_A_SLICES          u64, slices ended
 *   TMA_A_DROPPED         u64, those whose lanes could not be trusted, and those that were lost
 *   TMA_A_LENT            [2] u64, if not 0: those without a set, since the lanes were lent
 *   TMA_A_ALWAYS          __u64[always-on events], over all slices that were not lost
 *   TMA_A_METRICS         __u64[TMA_METRICS], the slots in each field of PERF_METRICS, if read
 *   TMA_A_SET             for each set that had a slice: struct tma_set_sums and what follows it
 * Sets that do not fit follow in further messages, which repeat only the first two lines. The flag
 * TMA_A_NO_PRODUCTS in the request leaves the products out. A slice is lost if perf took a counter
 * away, or if its counts cannot be true. It adds no time and no counts, and is not in history.
 *
 * With the flag TMA_A_BY_KEY, which excludes history and TMA_A_CPUS, gives the running sums of each
 * key of each plan that has keys; EINVAL if none has. They add up to those of the plan's CPUs. A
 * slice is here what the key ran of one. In place of TMA_A_CPU and TMA_A_HELD_NS, a message has:
 *   TMA_A_KEY             u32, its place in the plan's table; repeated in further messages
 *   TMA_A_KEY_ID          u64, the cgroup's id, or the process's in the initial namespace
 *   TMA_A_KEY_NAME        string, any bytes: the path from the root cgroup, or the command's name
 *   TMA_A_KEY_BORN        [2] u64, if known: the process's start, by CLOCK_MONOTONIC
 *   TMA_A_KEY_ENDED       [2] flag: the cgroup has been removed, or the process reaped
 *   TMA_A_ESTIMATED       [3] u64, if not 0: its cycles for which the counts are estimates, because
 *                         keys took turns too fast for the counters to be read at each
 *   TMA_A_SAMPLES         [3] u64, with that: the turns that were read, on which those rest
 * Key 0 has no id, name, birth or end. The idle tasks are process 0, and in the root cgroup.
 * Eviction waits for a dump, but not for one that stalls for a quarter of a second: that fails with
 * ESTALE.
 *
 * TMA_CMD_GET_CPUS, a dump
 * ------------------------
 * A message for each CPU of the standing collection or of a running lease:
 *   TMA_A_CPU
 *   TMA_A_CPU_STATE     u32, enum tma_cpu_state
 *   TMA_A_PLAN_ID       the plan that it runs or waits to run; of several, the oldest
 *   TMA_A_SLICES, TMA_A_DROPPED, and, all u64 and since the collection started:
 *   TMA_A_SWAPS         swaps from the timer
 *   TMA_A_SWAP_NS       their time with interrupts off, in all
 *   TMA_A_SWAP_MAX_NS   and the longest
 *   TMA_A_OWN_NS        [3] all the time spent on its slices and context switches, on any CPU
 *   TMA_A_REPAIRS       how often the counters had to be claimed anew
 *   TMA_A_FROM          the time back to which its history reaches, if it has any
 */
#ifndef _UAPI_TMA_H
#define _UAPI_TMA_H

#include <linux/types.h>

#define TMA_GENL_NAME "tma"
#define TMA_GENL_VERSION 1
#define TMA_REVISION 3

#define TMA_MAX_PLANS 16
#define TMA_MAX_RETIRED 64
#define TMA_MAX_LEASES 8
#define TMA_TURN_S 10
#define TMA_MIN_TTL_MS 100
#define TMA_MAX_TTL_MS 3600000
#define TMA_MAX_COUNTERS 12
#define TMA_MAX_LANES 8
#define TMA_MAX_SETS 254
#define TMA_MAX_ROUND 1024
#define TMA_MAX_PROBE 16
#define TMA_MAX_NOTE 16384
#define TMA_MAX_CPUS 8192
#define TMA_MIN_SLICE_US 1000
#define TMA_MAX_SLICE_US 10000000
#define TMA_DEFAULT_HISTORY_S 300
#define TMA_MAX_HISTORY_S 3600
#define TMA_MIN_STEP_NS 100000000
#define TMA_DIVIDED_NS 50000000
#define TMA_METRICS 8
#define TMA_DEFAULT_KEYS 4096
#define TMA_MAX_KEYS 65536
#define TMA_LINGER_S 300
#define TMA_MAX_KEY_NAME 1024 /* with its NUL; a longer path is cut */

/* Without the first two flags, an event counts in both modes. */
#define TMA_EVENT_F_USER_ONLY (1U << 0)
#define TMA_EVENT_F_KERNEL_ONLY (1U << 1)
#define TMA_EVENT_F_METRICS (1U << 2) /* this is SLOTS: read PERF_METRICS with it */

struct tma_event {
	__u64 config;	/* perf's raw encoding: event, umask, edge, any, inv and cmask only */
	__u64 config1;	/* the value of its extra register, or 0 */
	__u32 counters; /* the general counters on which it counts rightly; 0 if always-on */
	__u32 flags;
};

/*
 * A slice has columns: its cycles, then the count of each lane that the set uses, in order. This
 * header is followed by __u64[columns], the sum of each. Then, for each column j and each i <= j,
 * comes the sum of their products, as two __u64, the low half first.
 */
struct tma_set_sums {
	__u32 set;
	__u32 columns;
	__u64 slices;
};

enum tma_by {
	TMA_BY_NONE,
	TMA_BY_CGROUP,
	TMA_BY_PROCESS,
};

enum tma_state {
	TMA_STATE_STOPPED,
	TMA_STATE_RUNNING,
	TMA_STATE_PAUSED,
};

enum tma_cpu_state {
	TMA_CPU_RELEASED, /* paused, stopped, or under an empty lease */
	TMA_CPU_COUNTING,
	TMA_CPU_OFFLINE,
	TMA_CPU_WAITING, /* someone else has the counters; the module keeps trying */
};

enum tma_cmd {
	TMA_CMD_UNSPEC,
	TMA_CMD_GET_STATUS,
	TMA_CMD_GET_PLAN,
	TMA_CMD_PROBE,
	TMA_CMD_START,
	TMA_CMD_PAUSE,
	TMA_CMD_RESUME,
	TMA_CMD_STOP,
	TMA_CMD_LEASE,
	TMA_CMD_RELEASE,
	TMA_CMD_GET_COUNTS,
	TMA_CMD_GET_CPUS,
	TMA_CMD_RENEW,
	__TMA_CMD_END
};

enum tma_attr {
	TMA_A_UNSPEC,
	TMA_A_PAD,
	TMA_A_NOW,	      /* u64 */
	TMA_A_TSC_KHZ,	      /* u32 */
	TMA_A_MODULE_VERSION, /* string */
	TMA_A_STANDING,	      /* nest of enum tma_collection_attr */
	TMA_A_LEASE,	      /* nest of enum tma_collection_attr */
	TMA_A_PLAN,	      /* nest of enum tma_plan_attr */
	TMA_A_PLAN_ID,	      /* u32 */
	TMA_A_SLICE_US,	      /* u32 */
	TMA_A_HISTORY_S,      /* u32 */
	TMA_A_CPUS,	      /* CPU mask */
	TMA_A_EVENTS,	      /* binary */
	TMA_A_GRANTED,	      /* binary */
	TMA_A_LEASED,	      /* flag */
	TMA_A_FLUSH,	      /* flag */
	TMA_A_NO_PRODUCTS,    /* flag */
	TMA_A_FROM,	      /* u64 */
	TMA_A_TO,	      /* u64 */
	TMA_A_STEP,	      /* u64 */
	TMA_A_CPU,	      /* u32 */
	TMA_A_HELD_NS,	      /* u64 */
	TMA_A_SLICES,	      /* u64 */
	TMA_A_DROPPED,	      /* u64 */
	TMA_A_ALWAYS,	      /* binary */
	TMA_A_METRICS,	      /* binary */
	TMA_A_SET,	      /* binary */
	TMA_A_CPU_STATE,      /* u32 */
	TMA_A_SWAPS,	      /* u64 */
	TMA_A_SWAP_NS,	      /* u64 */
	TMA_A_SWAP_MAX_NS,    /* u64 */
	TMA_A_REPAIRS,	      /* u64 */
	TMA_A_BY_KEY,	      /* flag */
	TMA_A_KEY,	      /* u32 */
	TMA_A_KEY_ID,	      /* u64 */
	TMA_A_KEY_NAME,	      /* string */
	TMA_A_REVISION,	      /* u32 */
	TMA_A_OTHER_LEASE,    /* nest of enum tma_collection_attr */
	TMA_A_SHARE,	      /* flag */
	TMA_A_TTL_MS,	      /* u32 */
	TMA_A_RECALL,	      /* flag */
	TMA_A_LENT,	      /* u64 */
	TMA_A_KEY_BORN,	      /* u64 */
	TMA_A_KEY_ENDED,      /* flag */
	TMA_A_DIVIDE,	      /* flag */
	TMA_A_ESTIMATED,      /* u64 */
	TMA_A_SAMPLES,	      /* u64 */
	TMA_A_OWN_NS,	      /* u64 */
	__TMA_A_END
};
#define TMA_A_MAX (__TMA_A_END - 1)

enum tma_plan_attr {
	TMA_PLAN_A_UNSPEC,
	TMA_PLAN_A_CPUS,
	TMA_PLAN_A_ALWAYS,
	TMA_PLAN_A_LANES,
	TMA_PLAN_A_SETS,
	TMA_PLAN_A_WEIGHTS,
	TMA_PLAN_A_SLICE_US,
	TMA_PLAN_A_CHECK,
	TMA_PLAN_A_NOTE,
	TMA_PLAN_A_BY,
	TMA_PLAN_A_KEYS,
	TMA_PLAN_A_REUSE_KEYS,
	TMA_PLAN_A_KEPT,
	__TMA_PLAN_A_END
};
#define TMA_PLAN_A_MAX (__TMA_PLAN_A_END - 1)

enum tma_collection_attr {
	TMA_COLLECTION_A_UNSPEC,
	TMA_COLLECTION_A_PAD,
	TMA_COLLECTION_A_ID,
	TMA_COLLECTION_A_STATE,
	TMA_COLLECTION_A_STARTED,
	TMA_COLLECTION_A_CHANGED,
	TMA_COLLECTION_A_RUNNING_NS,
	TMA_COLLECTION_A_PLAN_IDS,
	TMA_COLLECTION_A_HISTORY_S,
	TMA_COLLECTION_A_MEMORY,
	TMA_COLLECTION_A_PID,
	TMA_COLLECTION_A_TTL_MS,
	TMA_COLLECTION_A_SHARES,
	TMA_COLLECTION_A_KEYS_USED,
	TMA_COLLECTION_A_KEYS_EVICTED,
	TMA_COLLECTION_A_KEYS_REFUSED,
	__TMA_COLLECTION_A_END
};
#define TMA_COLLECTION_A_MAX (__TMA_COLLECTION_A_END - 1)

#endif
