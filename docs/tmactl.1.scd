tmactl(1)

# NAME

tmactl - show what busy CPUs are waiting for, by top-down analysis

# SYNOPSIS

*tmactl* _COMMAND_ [_OPTION_]...

# DESCRIPTION

Top-down microarchitecture analysis divides a CPU's pipeline slots among four
nodes: front end bound, bad speculation, back end bound, and retiring. Each has
children, down to six levels, that name a cause. The _bottleneck_ is where one
ends by following the largest child over its threshold from the top.

The kernel module *tma* counts on each CPU, and *tmactl* reads and explains the
counts. Talking to the module needs CAP_PERFMON or CAP_SYS_ADMIN on the host.

A _LIST_ of CPUs is written like *0-15* or *0,2,8-11*. A _TIME_ is a number and
a unit: *24ms*, *1.5s*, *5m*, *2h*, *1d*. A _SIZE_ is written like *64K*,
*500M* or *1.5G*, in powers of 1024; a bare number is bytes, or for *--memory*
MiB if it is at most 65536. A _NODE_ is a name such as
*tma_memory_bound*. *tmactl* _COMMAND_ *--help* lists all of a command's options.

_WHICH_ is a cgroup and all below it: its path, a systemd unit, a pod's UID, a
container's id, a unique start of either, or a name as a report shows it, such as
*shop/web-0/nginx*, *shop/web-0* or *web-0*.

Several commands share two groups of options:

_COUNTING_: [*--level* _N_] [*--focus* _NODE_]... [*--slice* _TIME_] [*--counters* _N_|*all*] [*--user*|*--kernel*]
	What to count. *--level 6* is the whole tree. *--focus* gives a node more of
	the time. *--slice* is how long each set of events is counted at a turn. By
	default one general counter and one offcore register stay free for others;
	*--counters* changes that.

_PERF-STAT_: [*--model* _NAME_] [*--smt* *on*|*off*] [*--tsc-ghz* _N_]
	The CPU that *perf stat* ran on. They are needed only where the events in
	its output leave a doubt.

# COLLECTING

*start* [*-C*|*--cpus* _LIST_] [_COUNTING_] [*--bottlenecks*] [*--history* _TIME_] [*--by* *cgroup*|*process*] [*--keys* _N_] [*--replace*]
	Load the module if need be, start counting, and return. No process stays
	behind. Isolated CPUs are left out unless *--cpus* names them.
	*--by* also keeps totals for each cgroup or process, for up to *--keys* of
	them. *--bottlenecks* also counts Intel's bottlenecks view, which reports then
	show. *--replace* changes the running collection, and keeps each of its
	options that is not given again.

*status* [*--format* *text*|*json*]
	Show what is being collected, which counters are held, and the cost.

*pause*, *resume*
	Hand all counters back, and take them again. Sums and history are kept.

*stop*
	End the collection. It can be reported until the next *start*.

*record* [*--dir* _DIR_ [*--max-size* _SIZE_] | *-o*|*--output* _FILE_] [*--interval* _TIME_] [*--for* _TIME_] [*--trigger* _CONDITION_]... [*--cooldown* _TIME_] [*--collector* *auto*|*module*|*perf*] [*-C*|*--cpus* _LIST_] [_COUNTING_] [*--by* *cgroup*|*process*] [*--keys* _N_]
	Save each second's counts, or each *--interval*'s, in rotating files of at
	most *--max-size* (4G) in all. Once they fill that, old time is rolled up
	into intervals of 10 minutes, but for the time around triggers, and the
	oldest is deleted. If no collection is running, start one, as
	*start* does, for as long as it records. When a _CONDITION_ such as
	*'contention_cost>15 for 3s'* holds, save what *why* finds, once in
	each *--cooldown* (5m) at most.

# REPORTING

*report* [*--last* _TIME_] [*--per* *cpu*|*core*|*socket*|*cgroup*|*process*|*pod*] [*-p*|*--pid* _PID_ | *--cgroup* _WHICH_] [*--bottlenecks*] [*--all*] [*--format* *text*|*json*|*csv*|*html*]
	Show the breakdown since *start*, or over the last _TIME_: a verdict, the
	tree along the nodes over threshold, the contention nodes, and the CPUs
	that stand out. *--all* hides no node. Cgroups, pods and processes need a
	collection that was started with *--by*. Their rows have short names, shares
	and memory traffic. *--bottlenecks* adds that view, as far as its events were
	counted; with *--for* it counts them.

*report* [_RECORDING_] [*--at* _CLOCK_] [*--last* _TIME_] [_OPTION_]...
	Report on a file or directory of *record* or *run*, or on this host's past:
	the minute *03:12* or the second *03:12:30*, or with *--last* the time up
	to it. A date may go before _CLOCK_, and *Z* or *+01:00* after it.

*report* *--every* _TIME_ [_OPTION_]...
	Report on each _TIME_ of the running collection as it ends, until
	interrupted. This costs much less than starting a *report* each time.

*report* *--for* _TIME_ [*-C*|*--cpus* _LIST_] [*--collector* *auto*|*module*|*perf*] [_COUNTING_] [_OPTION_]...
	Measure now, and report on that. Needs no module.

*report* _FILE_ [_PERF-STAT_] [_OPTION_]...
	Report on what *perf stat*, toplev or PerfSpect printed, as text, CSV or JSON.
	Percentages without counts are taken as printed, and need no *--model*. A note
	counts any lines that were left out. *-* is standard input.

*run* [*-r*|*--repeat* _N_] [*--ops* _OPS_] [*--bottlenecks*] [*-o*|*--output* _FILE_] [*--all*] [*--format* *text*|*json*|*csv*|*html*] [*--collector* *auto*|*module*|*perf*] [_COUNTING_] *--* _COMMAND_
	Measure _COMMAND_ and its children, _N_ times, and report to standard error.
	Signals and the exit status are passed on. Without counters, it still gives
	time, CPU time, context switches and page faults, unless *--level*,
	*--focus*, *--kernel*, *--bottlenecks* or a *--collector* other than *auto* asks
	for counts. If one run does _OPS_ operations, *--ops* gives the time, cycles,
	instructions and level 1's slots for each.

*diff* _BEFORE_ _AFTER_ [*--fail-on* _LIMIT_]... [*--at* _CLOCK_ *--at* _CLOCK_] [*--last* _TIME_] [*--bottlenecks*] [*--all*] [*--format* *text*|*json*|*html*] [_PERF-STAT_]
	Show how time, cycles, instructions and each node changed between two
	recordings or such outputs, and whether by more than the noise.
	Exit with 1 past a _LIMIT_ such as *'tma_frontend_bound>+5'* or
	*'time>+10%'*. With *--at*, one recording or none is enough.

	Runs also have *cpu_time* (*user_time*, *system_time*), *context_switches*
	(*voluntary_switches*, *involuntary_switches*) and *faults* (*minor_faults*,
	*major_faults*), which need no counters. A _LIMIT_ on switches or faults may
	be a count, as in *'major_faults>+10'*.

	Runs with *--ops* are compared for each operation, with limits such as
	*'cycles_per_op>+3%'*. The bottlenecks view is compared if a side was
	counted with it, or with *--bottlenecks*.

*export* [*-o*|*--output* _FILE_] [*--per* *host*|*socket*|*core*|*cpu*|*cgroup*|*process*] [*--state* _DIR_] [*--for* _TIME_ [*-C*|*--cpus* _LIST_] [*--collector* *auto*|*module*|*perf*] [_COUNTING_]]
	Write counters and gauges in Prometheus's text format, replacing _FILE_ in
	one step. The counters are kept in _DIR_ from one export to the next. With
	*--for*, measure now, as *report --for* does.

*top* [*--per* *cpu*|*core*|*socket*|*cgroup*|*process*|*pod*] [*--cgroup* _WHICH_] [*--sort* _ORDER_] [*--interval* _TIME_] [*--last* _TIME_] [*-C*|*--cpus* _LIST_] [*--collector* *auto*|*module*|*perf*] [_COUNTING_]
	Show level 1 and the bottleneck of each row, live; *?* lists the keys. It
	reads the standing collection. It measures by itself if there is none, for
	cgroups or processes that it does not count, and with *--cpus*, *--collector* or _COUNTING_.

*explain* [_NODE_ | *--bottlenecks*] [*--model* _NAME_] [*--smt* *on*|*off*] [*--list-models*]
	Say what a node means, how it is computed, and what to try. Without
	_NODE_, list the tree, or the bottlenecks view. Needs neither the module nor privilege.

*explain* *--perf-command* [*--model* _NAME_] [*--smt* *on*|*off*] [*--level* _N_] [*--focus* _NODE_]... [*--user*|*--kernel*] [*--bottlenecks*]
	Print the *perf stat* command that counts the same events on a host where
	nothing can be installed. *report* reads the file that it writes.

# FINDING THE CAUSE

*why*, *lines*, *profile* and *waits* watch the whole machine, or the CPUs of *--cpus*
_LIST_, the process *-p* _PID_, the cgroup *--cgroup* _WHICH_, or a _COMMAND_
given after *--*. With *--for* _TIME_, a _COMMAND_ is ended when the time is up; otherwise it runs to its end.

*why* [*--for* _TIME_] [*-C*|*--cpus* _LIST_] [*-p*|*--pid* _PID_] [*--cgroup* _WHICH_] [*--keep-going*] [*--no-watchpoints*] [*--all*] [*--format* *text*|*json*|*html*] [*--collector* *auto*|*module*|*perf*] [*--* _COMMAND_]
	In five seconds, check for waiting outside the CPUs (run queue, I/O,
	swapping, steal, cgroup quotas, locks that sleep), follow the top-down tree to
	the bottleneck, name any contended cache lines, and say what to try. Without
	a PMU, name the hot function by the CPU clock. A running
	collection gets its counters back afterwards. *--keep-going* goes on to
	top-down even if the first step has the answer.

*lines* [*--for* _TIME_] [*-C*|*--cpus* _LIST_] [*-p*|*--pid* _PID_] [*--cgroup* _WHICH_] [*--top* _N_] [*--all*] [*--no-watchpoints*] [*--memory* _SIZE_] [*--format* *text*|*json*] [*--collector* *auto*|*module*|*perf*] [*--* _COMMAND_]
	Rank the cache lines that cores take from each other by the time lost to
	them. Briefly trap the writes to the costliest, unless *--no-watchpoints*
	is given. For each line: its symbol, who reads and writes which bytes, and whether that is true or false
	sharing. Needs Intel's PEBS, AMD's IBS or Arm's SPE, but not the module.
	*--memory* limits the buffers and tables; the default is *64M*.

*profile* [_NODE_|*cycles*] [*--for* _TIME_] [*-C*|*--cpus* _LIST_] [*-p*|*--pid* _PID_] [*--cgroup* _WHICH_] [*--top* _N_] [*--all*] [*--branches*] [*--flame* _FILE_] [*--folded* _FILE_] [*--memory* _SIZE_] [*--collector* *auto*|*module*|*perf*] [*--format* *text*|*json*|*folded*|*svg*] [*--* _COMMAND_]
	Sample the event that locates _NODE_, by default the bottleneck, and show
	the functions, source lines and instructions. For mispredicts, or with
	*--branches*, list the branches too. *--flame* writes a flame graph and
	*--folded* its stacks. Without a PMU, the CPU clock is sampled.

*lines* *-i*|*--input* _PERF_DATA_ [_OPTION_]...
	The same from what *perf c2c record* or *perf mem record* wrote.

*profile* [_NODE_|*cycles*] *-i*|*--input* _PERF_DATA_ [*--event* _NAME_] [_OPTION_]...
	The same from any of perf's samples. Both work on any host and without
	privilege, and *-* reads a pipe. *--cpus* and *-p*
	pick samples. *profile* shows the event of *--event*, or else cycles, or else
	the first. Programs are found by their build ids: in _~/.debug_ (or
	*PERF_BUILDID_DIR*), at their recorded paths, or beside the file. A damaged file
	gives what came before the damage, and a note. The default of *--memory* is
	*256M*.

*profile* *--diff* _BEFORE_ _AFTER_ [*--flame* _FILE_]
	Compare two files of folded stacks, of up to 256 MiB each, and draw the
	difference.

*waits* [*--for* _TIME_] [*-C*|*--cpus* _LIST_] [*-p*|*--pid* _PID_] [*--cgroup* _WHICH_] [*--top* _N_] [*--all*] [*--flame* _FILE_] [*--folded* _FILE_] [*--format* *text*|*json*|*folded*|*svg*] [*--* _COMMAND_]
	Rank the locks, disks, pipes, sockets, timers, run queues and quotas that
	threads wait for. Name each lock's holder, and follow it to a running thread,
	a device or a deadlock. Threads that wait for work are left out, unless
	*--all* is given. *--flame* writes an off-CPU flame graph and *--folded* its
	stacks, in microseconds. Needs no PMU. Without root or BPF, only a process of
	your own can be watched. *LIBBPF_DEBUG=1* shows why a kernel refuses BPF.

*latency* [_FILE_:]_FUNCTION_ [*--until* _PROBE_] [*--for* _TIME_] [*--budget* _PERCENT_] [*--top* _N_] [*--trace*] [*--perfetto* _FILE_] [*--format* *text*|*json*|*html*] *-p*|*--pid* _PID_ | *-i*|*--input* _PERF_DATA_ | *--* _COMMAND_
	Measure the time, cycles and instructions of each call of _FUNCTION_, in all
	threads and descendants, and find why the slow calls are slow. With *--until*,
	measure each stretch from one function or USDT probe, _PROVIDER_:_NAME_, to
	another. The probes' cost is subtracted. Where they would take more of a CPU
	than *--budget*, 5% by default, only some calls are measured. *--top* lists so
	many of the slowest calls, up to 1000. Needs root. Without a PMU it gives the
	times, and the causes that lie outside the function's own code.

	With Intel PT, *--trace* shows which functions ran in the slowest calls, against
	a median one, and *--perfetto* writes them as a trace. Elsewhere they get a
	note, and the rest goes on. *-i* finds the calls in the Intel PT that perf has
	recorded, and needs neither root nor probes.

*roofline* [*-o*|*--svg* _FILE_] [*--threads* _N_] [*--precision* *double*|*single*] [*--for* _TIME_] [*--flops* _N_] [*--bytes* _N_] [*--format* *text*|*json*] [*--* _COMMAND_]
	Measure this host's peak FLOP/s and bandwidths, count _COMMAND_'s operations
	and memory traffic, and say whether it is memory or compute bound, with the
	headroom. The ceilings need no counters; without any, *--flops* and
	*--bytes* give _COMMAND_'s totals. As root, it takes the traffic from the memory
	controllers, and keeps the ceiling of each socket that it fills.

*whatif* [*--for* _TIME_] [*--lines* _N_] [*--progress* _NAME_] [*--format* *text*|*json*] *--* _COMMAND_
	Find _COMMAND_'s hottest lines, have *coz*(1) experiment on each, and rank
	them by what doubling their speed would add to the throughput. _COMMAND_ is
	started and ended several times. It needs a progress point, and to be built
	with *-g -gdwarf-3*.

# READING THE NUMBERS

Levels 1 and 2 are shares of pipeline slots. Most deeper nodes are stall cycles
or estimates: they overlap, and can pass 100%. A value comes with its 95%
interval; a node without enough data has no value, and a reason.

On Intel's big cores, the _bottlenecks view_ divides the slots another way: by
what a programmer would change. Its twelve shares add up to 100%, and each
comes with the most that removing it could gain.

# CHECKING THE HOST

*doctor* [*--format* *text*|*json*]
	Say what this host can measure, and the remedy for each thing that it
	cannot. Changes nothing.

*selftest* [*--format* *text*|*json*]
	In about ten seconds, check the counters against loads that are known, and
	the module against perf. The output is fit for a bug report.

# EXIT STATUS

0 when done, 1 after a failure, 2 for bad usage.

# ENVIRONMENT

*NO_COLOR*
	If set, no colour is used. There is none either unless the output is a
	terminal.

*TMACTL_NO_UNCORE*
	If set and not empty, the memory controllers' counters are left alone.

*TZ*
	The time zone in which times are read and shown.

# FILES

_/var/lib/tmactl_
	The recordings of *record* and of *tmactl-record.service*.

_/var/cache/tmactl_
	Each socket's memory ceiling, which *roofline* keeps for *why* and *export*.

_/run/tmactl_
	The counters of *export* and of *tmactl-export.timer*.

_/etc/default/tmactl_
	*START_OPTIONS*, *RECORD_OPTIONS*, *EXPORT_OPTIONS* and *EXPORT_DIRECTORY* for
	those units, and for *tmactl-collect.service*, which they start.

# EXAMPLES

Count on sixteen CPUs, and look at the last ten seconds of each socket:

```
tmactl start --cpus 0-15
tmactl report --last 10s --per socket
```

# SEE ALSO

*perf-stat*(1), *dkms*(8), and the manual in the docs folder of the source.
