/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A CPU model as the other stages see it: events, the tree of nodes, and an
 * evaluator that turns event totals into node values.
 *
 * Threads may share a loaded model, but only one may look names up in it or set its latencies.
 * A pointer that is added to these structs must be added to the image too; see image.h.
 */
#ifndef TOPDOWN_MODEL_MODEL_H
#define TOPDOWN_MODEL_MODEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct error;

#define MODEL_MAX_EVENTS 256
#define MODEL_MAX_LEVEL 6
#define MODEL_MAX_NAME 128		/* of a node, in bytes */
#define MODEL_NONE (-1)			/* in place of a node's or an event's index */
#define MODEL_FORMULA_MARKS " +-*/<()," /* what parts the names in a formula_text */
#define LEVEL_1_FIELDS 4		/* the first of PERF_METRICS, which add up to all slots */

/* Indices into model.events or model.nodes. */
struct model_list {
	const int *at;
	int nr;
};

/* Events */

enum model_event_kind {
	MODEL_EVENT_GENERAL,
	MODEL_EVENT_CYCLES,	  /* config 0x003c on Intel */
	MODEL_EVENT_INSTRUCTIONS, /* 0x00c0 */
	MODEL_EVENT_REF_CYCLES,	  /* 0x0300 */
	MODEL_EVENT_SLOTS,	  /* 0x0400 */
	MODEL_EVENT_METRIC,	  /* 0x8000 to 0x8700; its total is in slots */
};

/* The register that takes an event's config1. */
enum model_extra_reg {
	MODEL_EXTRA_NONE,
	MODEL_EXTRA_OFFCORE, /* either of the two; see config_alt */
	MODEL_EXTRA_FRONTEND,
	MODEL_EXTRA_LOAD_LATENCY, /* only in locate-with events */
};

/*
 * Cycles or instructions with a modifier (AnyThread, kernel only) are of the
 * general kind, though their config's low 16 bits are 0x003c or 0x00c0.
 */
struct model_event {
	int index;	  /* in model.events; MODEL_NONE for one to sample */
	const char *name; /* the vendor's, with modifiers: "UOPS_RETIRED.MS:c1:e1" */
	enum model_event_kind kind;
	uint64_t config;     /* perf's raw config, with cmask, edge, invert and AnyThread */
	uint64_t config_alt; /* offcore: config for the second register; else 0 */
	uint64_t config1;
	enum model_extra_reg extra_reg;
	uint32_t counters; /* general counters that can count it; 0 if none can */
	int metric_field;  /* MODEL_EVENT_METRIC: its byte of PERF_METRICS, 0 to 7 */
	bool user_only;
	bool kernel_only;
	bool any_thread;
	bool precise; /* can be sampled with precise_ip */
};

/* The events whose samples show which cache lines are fought over. */
enum model_sampled {
	MODEL_SAMPLED_LOCAL_HITM,
	MODEL_SAMPLED_REMOTE_HITM,
	MODEL_SAMPLED_STORES,
	MODEL_SAMPLED_LOADS,
	MODEL_SAMPLED_MISSES,
	MODEL_SAMPLED_LATENCY,
	MODEL_SAMPLED_STORE_STALLS,
	MODEL_NR_SAMPLED,
};

/* Nodes */

enum model_unit {
	MODEL_UNIT_SLOTS,	    /* share of pipeline slots */
	MODEL_UNIT_STALLS,	    /* share of cycles in which nothing executed */
	MODEL_UNIT_CYCLES,	    /* share of this thread's cycles */
	MODEL_UNIT_CORE_CYCLES,	    /* share of the core's cycles or of a port's capacity */
	MODEL_UNIT_UOPS,	    /* share of micro-operations */
	MODEL_UNIT_CYCLES_ESTIMATE, /* count times assumed cost; can pass 100 */
	MODEL_UNIT_SLOTS_ESTIMATE,  /* likewise, over slots */
	/* Info metrics only: */
	MODEL_UNIT_PERCENT,
	MODEL_UNIT_PER_CYCLE,
	MODEL_UNIT_GHZ,
	MODEL_UNIT_PER_KILO_INSTRUCTION,
	MODEL_UNIT_GB_PER_SECOND,
};

enum model_info {
	MODEL_INFO_IPC,		 /* "ipc" */
	MODEL_INFO_FREQUENCY,	 /* "frequency" */
	MODEL_INFO_UTILISATION,	 /* "utilisation" */
	MODEL_INFO_KERNEL_SHARE, /* "kernel_share" */
	MODEL_INFO_L3_HIT_RATE,	 /* "l3_hit_rate" */
	MODEL_INFO_ITLB_MPKI,	 /* "itlb_mpki" */
	MODEL_INFO_DTLB_MPKI,	 /* "dtlb_mpki" */
	MODEL_INFO_CONTENTION,	 /* "contention_cost" */
	MODEL_INFO_TRAFFIC,	 /* "memory_traffic" */
	MODEL_NR_INFO,
};

/* What a node means for a verdict, beyond its place in the tree. */
enum model_trait {
	/* A contention node that uncontended atomics, or data that is only read, raise too. */
	TRAIT_INCONCLUSIVE = 1 << 0,
	TRAIT_BRANCHES = 1 << 1, /* the last-branch records help to locate it */
	/* These also hold for every node below. */
	TRAIT_RETIRING = 1 << 2,
	TRAIT_UNSTALLED = 1 << 3, /* the pipelines are not kept waiting */
	TRAIT_SYMPTOM = 1 << 4,	  /* lines that move between cores can be its cause */
	TRAIT_SPINNING = 1 << 5,  /* so can a lock that is held, or a loop that polls */
	/* This is only set on the top of its branch. */
	TRAIT_IN_CORE = 1 << 6, /* other cores' memory traffic cannot be its cause */
	/* Which sampled operations locate it, where one event samples all kinds. */
	TRAIT_MISPREDICTS = 1 << 7,
	TRAIT_SLOW_OPS = 1 << 8, /* if each has a latency */
	TRAIT_SLOW_LOADS = 1 << 9,
	TRAIT_MEMORY_LOADS = 1 << 10,
	TRAIT_PAUSES = 1 << 11, /* it takes in spin loops, unless they have a node of their own */
	TRAIT_USEFUL =
		1 << 12, /* of the bottlenecks view: it is the work, so it cannot be removed */
	TRAIT_MEMORY_BUS = 1 << 13,  /* either a full memory bus or latency is its cause */
	TRAIT_MANY_MISSES = 1 << 14, /* a core's own queue of misses is full, whatever the bus is */
};

/* A node of the tree, valued in percent; or at level 0, an info metric or one of the bottlenecks.
 */
struct model_node {
	int index;		 /* in model.nodes */
	const char *name;	 /* "tma_contested_accesses" */
	const char *title;	 /* "Contested accesses"; at most 24 columns */
	const char *phrase;	 /* completes "The CPUs are ...": "waiting for ..." */
	const char *description; /* one paragraph, not wrapped */
	const char *advice;	 /* likewise; "" if there is none */
	const char *full_advice; /* its own, that of the node it refers to, or its parent's */
	unsigned int traits;
	int level;
	int parent; /* MODEL_NONE at level 1 and for info metrics */
	struct model_list children;
	enum model_unit unit;
	bool core_scoped;   /* uses AnyThread counts: meaningful per core, not per thread */
	bool reads_metrics; /* one of its inputs is a field of PERF_METRICS */
	bool contention;
	bool in_bottlenecks;	    /* it is of Intel's bottlenecks view */
	double threshold;	    /* its own, in percent; NaN if it has none */
	const char *threshold_text; /* in full, with other nodes' terms; "" if none */
	const char *formula_text;
	struct model_list events;	   /* what to count for it, ascending */
	struct model_list inputs;	   /* those, and any that only a simplified formula reads */
	struct model_list threshold_nodes; /* other nodes that its full threshold reads */
	const struct model_event *locate;  /* events to sample, to find it in code */
	int nr_locate;
};

/* Two events that a node's formula subtracts or divides: best counted in one set. */
struct model_affinity {
	int node;
	int a, b;	/* events, a < b; both of the general kind */
	bool subtracts; /* a difference suffers more from being split than a ratio */
};

/* Models */

enum model_vendor {
	MODEL_VENDOR_INTEL,
	MODEL_VENDOR_AMD,
	MODEL_VENDOR_ARM,
};

struct model_cpu_id {
	enum model_vendor vendor;
	unsigned int family;   /* Arm: the implementer */
	unsigned int model;    /* Arm: the part number */
	unsigned int stepping; /* Arm: 16 times the variant, plus the revision */
	const char *pmu;       /* hybrid: "cpu_core" (also if NULL) or "cpu_atom" */
};

static inline struct model_cpu_id model_cpu_of_midr(uint64_t midr)
{
	return (struct model_cpu_id){ .vendor = MODEL_VENDOR_ARM,
				      .family = midr >> 24 & 0xff,
				      .model = midr >> 4 & 0xfff,
				      .stepping = (midr >> 16 & 0xf0) | (midr & 0xf) };
}

/* Which of a model's formulas apply. Events that they do not use are left out. */
enum model_flags {
	MODEL_SMT = 1 << 0,
	/* Counts follow a task: core cycles cannot come from AnyThread. */
	MODEL_PER_TASK = 1 << 1,
	/*
	 * Adds, after all other values and events, the metrics that a roofline needs, as far as
	 * the CPU has them: flops_per_cycle, and l2_, l3_ and memory_bytes_per_cycle.
	 */
	MODEL_EXTRAS = 1 << 2,
	/*
	 * Likewise adds Intel's bottlenecks view, last of all. Every other value and event keeps
	 * its index, so counts that were made without this flag can be read with it.
	 */
	MODEL_BOTTLENECKS = 1 << 3,
	/* The PMU lacks a part, or someone else has it: the data's "without" formulas apply. */
	MODEL_NO_METRICS = 1 << 8,    /* SLOTS and PERF_METRICS */
	MODEL_NO_ANY_THREAD = 1 << 9, /* brings MODEL_PER_TASK with it */
	MODEL_NO_OFFCORE = 1 << 10,
	MODEL_NO_FRONTEND = 1 << 11,
	MODEL_WITHOUT =
		MODEL_NO_METRICS | MODEL_NO_ANY_THREAD | MODEL_NO_OFFCORE | MODEL_NO_FRONTEND,
};

/* The MODEL_WITHOUT flags among @flags as words, such as "perf_metrics offcore". To be freed. */
char *model_without_format(unsigned int flags);
/* Adds the flags that @words name to *@flags. False if one is unknown. */
bool model_without_parse(const char *words, unsigned int *flags);

struct model_program;

struct model {
	const char *name;  /* "SPR"; a hybrid's small core is "ADL-E" */
	const char *title; /* "Sapphire Rapids" */
	enum model_vendor vendor;
	const char *credit;		/* with the version: "Intel TMA 5.2" */
	const char *pmu;		/* in sysfs: "cpu", "cpu_core", "cpu_atom", "armv8_pmuv3" */
	unsigned int flags;		/* as loaded, less those that mean nothing here */
	bool smt;			/* flags & MODEL_SMT */
	bool core_slots;		/* slots belong to the core: SMT before Ice Lake */
	bool perf_metrics;		/* has SLOTS and PERF_METRICS */
	int width;			/* slots per cycle */
	int nr_counters;		/* general ones, per thread */
	int nr_offcore;			/* offcore response registers */
	int kernel_major, kernel_minor; /* oldest Linux that knows the CPU */
	const char *const *notes;	/* sentences to show beside its results */
	int nr_notes;

	const struct model_event *events;
	int nr_events;
	/* The first event of each kind, or MODEL_NONE. Cycles are always there. */
	int cycles, instructions, ref_cycles, slots;
	struct model_list metrics;			     /* the events of MODEL_EVENT_METRIC */
	const struct model_event *sampled[MODEL_NR_SAMPLED]; /* NULL where the CPU has none */

	/* The tree in pre-order, nodes[0..nr_nodes), then the info metrics, then any bottlenecks.
	 */
	const struct model_node *nodes;
	int nr_nodes;
	int first_bottleneck; /* nr_values if there are none */
	int nr_values;
	struct model_list roots;
	int depth;
	int info[MODEL_NR_INFO]; /* index in nodes, or MODEL_NONE */

	const struct model_affinity *affinities;
	int nr_affinities;

	struct model_program *program; /* private */
};

static inline bool model_has_bottlenecks(const struct model *model)
{
	return model->flags & MODEL_BOTTLENECKS;
}

/* Whether @node is a share of the pipeline, in percent: any but an info metric. */
static inline bool model_node_is_share(const struct model_node *node)
{
	return node->level || node->in_bottlenecks;
}

/* These return NULL, with @err set, for a name (in any case) or CPU without a model. */
struct model *model_load(const char *name, unsigned int flags, struct error *err);
struct model *model_load_cpu(const struct model_cpu_id *id, unsigned int flags, struct error *err);
/* A model lives while someone has a reference; a load gives the first. Both take NULL. */
struct model *model_get(struct model *model);
void model_put(struct model *model);

/* A usage error, unless @model was loaded with MODEL_BOTTLENECKS and has them. */
int model_require_bottlenecks(const struct model *model, struct error *err);

/* The built-in models' names: NULL past the last. */
const char *model_name_at(int index);
/* NULL if no model covers the CPU. */
const char *model_name_for_cpu(const struct model_cpu_id *id);

/*
 * In any case, with or without "tma_" or "tma_bottleneck_", or by one of perf's older names. NULL
 * if unknown.
 */
const struct model_node *model_find_node(const struct model *model, const char *name);
/* The same, but sets @err to a message that suggests near names. */
const struct model_node *model_require_node(const struct model *model, const char *name,
					    struct error *err);
/*
 * By the vendor's name in any case, or perf's ("cycles", "topdown-retiring"), with any of the
 * modifiers :cN, :eN, :iN, :uMASK, :SUP, :USER and :ocr_msr_val=N. Names that come to the same
 * encoding are one event. NULL if no formula reads it.
 */
const struct model_event *model_find_event(const struct model *model, const char *name);
/* By raw encoding, either offcore code matching, among events that count in every mode. */
const struct model_event *model_find_config(const struct model *model, uint64_t config,
					    uint64_t config1);
/* What a name in a formula_text stands for; NULL for events, nodes and functions. */
const char *model_find_term(const struct model *model, const char *name);
/*
 * Replaces the published mean of @event's retire latency by a measured one, in cycles.
 * Returns false if no formula uses it.
 */
bool model_set_latency(struct model *model, const char *event, double cycles);

const char *model_unit_name(enum model_unit unit); /* for JSON: "slots", "stalls", ... */
const char *model_unit_text(enum model_unit unit); /* for people: "% of pipeline slots" */
bool model_unit_is_estimate(enum model_unit unit);

/* Evaluation */

/* NaN where unknown: what depends on it is then MODEL_MISSING. */
struct model_constants {
	double tsc_hz; /* of one CPU, however many the totals cover */
	double seconds;
	double nr_cpus; /* that the totals cover; only utilisation uses it */
};

enum model_state {
	MODEL_OK,
	MODEL_MISSING,	 /* an event's total or a constant is NaN */
	MODEL_UNDEFINED, /* all were counted, but it divides by zero */
};

enum model_verdict {
	MODEL_UNDER,
	MODEL_OVER,
	MODEL_UNKNOWN, /* rests on a node without a value */
};

struct model_value {
	double value; /* NaN unless MODEL_OK */
	enum model_state state;
	int missing_event; /* MODEL_MISSING: one such event; MODEL_NONE for a constant */
	bool clamped;	   /* its formula's own floor or ceiling changed the value */
	bool simplified;   /* from a simpler formula, for want of an event or of a ratio */
	enum model_verdict over_own; /* its own threshold alone */
	enum model_verdict over;     /* the full threshold, parents' terms included */
};

/* Working memory for one thread, to run for row after row. Free it before its model. */
struct model_eval;

struct model_eval *model_eval_new(const struct model *model);
void model_eval_free(struct model_eval *eval);

/*
 * Evaluates every node and info metric from @totals[nr_events], all scaled to
 * the same window, with NaN for an event that was not counted. Returns
 * nr_values values, which last until the next run.
 *
 * Zero times an undefined ratio is zero: hitm / (hitm + fwd) does not void a
 * node whose count of snoops is itself zero.
 */
const struct model_value *model_eval_run(struct model_eval *eval, const double *totals,
					 const struct model_constants *constants);
/* The pipeline slots that level 1 divides, from the same totals; NaN if they were not counted. */
double model_slots(const struct model *model, const double *totals);
/* model_eval_run() for level 1 alone, and without its full thresholds. */
const struct model_value *model_eval_level_1(struct model_eval *eval, const double *totals,
					     const struct model_constants *constants);

/*
 * Fills @gradient[nr_events] with the derivative of @node's value by each
 * total, at the last run. Only the node's inputs can be other than zero; all
 * are zero if it has no value. The node's own floor or ceiling is looked
 * through, so that a value clamped to 0 does not pass for an exact one.
 */
void model_eval_gradient(struct model_eval *eval, int node, double *gradient);
/* The same, but it fills in only the node's inputs. */
void model_eval_input_gradient(struct model_eval *eval, int node, double *gradient);

/* After model_eval_run(): marks the events for which @marked[nr_events] is true. */
void model_eval_mark(struct model_eval *eval, const bool *marked);
/*
 * Then this is true only if @node's gradient is other than zero for a marked event. It mostly is if
 * that holds, and it takes far less time than the gradient.
 */
bool model_eval_rests_on_marked(const struct model_eval *eval, int node);

#endif
