# SPDX-License-Identifier: GPL-2.0
"""Which server to emulate, and how to say so to QEMU and to the guest's kernel."""

import dataclasses

TSC_KHZ = 2_000_000

# QEMU's own Icelake-Server has a model number to which Linux binds its Atom driver.
CPUS = {
    "skx": ("Skylake-Server", "Skylake"),
    "clx": ("Cascadelake-Server", "Cascade Lake"),
    "icx": ("Icelake-Server,model=106,stepping=6", "Ice Lake"),
    "spr": ("Icelake-Server,model=143,stepping=8", "Sapphire Rapids"),
    "emr": ("Icelake-Server,model=207,stepping=2", "Emerald Rapids"),
    "gnr": ("Icelake-Server,model=173,stepping=1", "Granite Rapids"),
    "zen3": ("EPYC-Milan,-svm", "Zen 3"),
    "zen4": ("EPYC-Milan,model=17,stepping=1,-svm", "Zen 4"),
    "unknown": ("Icelake-Server,model=250", "future"),
    "vm": ("Icelake-Server,model=143,stepping=8", "Sapphire Rapids"),
}
# AMD's processors, and the last of each one's extended CPUID leaves.
AMD = {"zen3": 0x80000020, "zen4": 0x80000022}
KERNELS = ("5.10", "6.1", "6.12", "newest", "6.1-rt", "6.12-rt")
# Those whose memory controllers are modelled. Skylake's are on PCI buses of each socket's own.
UNCORE = ("skx", "clx", *AMD)
BUSES_PER_SOCKET = 0x20
LEVELS = ("sockets", "dies", "cores", "threads")
LIES = ("dead", "double", "sticky", "filter", "slots", "metrics")

KERNEL_ARGUMENTS = (
    "console=ttyS0 loglevel=5 log_buf_len=8M printk.devkmsg=on panic=-1 oops=panic",
    # A busy host stops a CPU for long, at any moment: calibrate nothing, and be slow to suspect.
    f"tsc=reliable tsc_early_khz={TSC_KHZ} no_timer_check watchdog_thresh=60",
    "rcupdate.rcu_cpu_stall_timeout=120 rcupdate.rcu_exp_cpu_stall_timeout=21000",
    # What only costs time here.
    "mitigations=off cryptomgr.notests init_on_alloc=0 audit=0 numa_balancing=disable",
    "i8042.nokbd i8042.noaux",
)


@dataclasses.dataclass(frozen=True)
class Spec:
    """One machine. The fields are the options of `run`."""

    cpu: str = "spr"
    smp: str = "2"
    kernel: str = "6.1"
    coherence: bool = False
    virtual: bool = False
    uncore: bool = False
    module: bool = True
    append: str = ""
    memory: int = 2048  # MiB
    counter_bits: int = 48
    lie: str = ""
    kaslr: bool = False
    counted_time: bool = False
    disk_latency: float = 0  # ms

    def __post_init__(self) -> None:
        if self.cpu not in CPUS:
            raise ValueError(f"no CPU '{self.cpu}': name one of {', '.join(CPUS)}")
        if self.lie and self.lie not in LIES:
            raise ValueError(f"no lie '{self.lie}': name one of {', '.join(LIES)}")
        if not 32 <= self.counter_bits <= 48 or (self.cpu in AMD and self.counter_bits != 48):
            raise ValueError("counters have 32 to 48 bits, and on AMD's processors always 48")
        if self.memory < 256:
            raise ValueError("the machine needs at least 256 MiB of memory")
        # One spelling for each topology, so that tests of the same machine share a boot.
        sockets, cores, threads = self.topology()
        dies = self.dies()
        if dies > 1 and (self.cpu not in AMD or (cores // dies).bit_count() != 1):
            raise ValueError("only AMD's sockets have several dies, of 1, 2, 4... cores each")
        if self.coherence and (sockets * dies > 4 or sockets * cores * threads > 64):
            raise ValueError("the coherence model has at most 64 CPUs, and 4 sockets or dies")
        if self.uncore and (self.cpu not in UNCORE or self.virtual or sockets > 8):
            raise ValueError(f"the memory controllers need one of {', '.join(UNCORE)}, at most "
                             "8 sockets, and a machine that is not virtual")
        words = [str(sockets * cores * threads), *[f"sockets={sockets}"] * (sockets > 1),
                 *[f"dies={dies}"] * (dies > 1), *[f"threads={threads}"] * (threads > 1)]
        object.__setattr__(self, "smp", ",".join(words))

    def name(self) -> str:
        """Says what differs from the default, such as clx-6.12-coherence."""
        words = [self.cpu, self.kernel]
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if field.name in ("cpu", "kernel") or value == field.default:
                continue
            if isinstance(value, bool):
                words.append(field.name if value else f"no_{field.name}")
            else:
                words.append(f"{field.name}={value}")
        return "-".join(words)

    def topology(self) -> tuple[int, int, int]:
        """Sockets, cores in each, and threads in each of those."""
        sockets, dies, cores, threads = self._levels()
        return sockets, dies * cores, threads

    def dies(self) -> int:
        """In each socket. A die has an L3 of its own."""
        return self._levels()[1]

    def has_intel_uncore(self) -> bool:
        return self.uncore and self.cpu not in AMD

    def _levels(self) -> tuple[int, int, int, int]:
        bad = ValueError(f"bad topology '{self.smp}': give a number of CPUs up to 255, or such as "
                         "16,sockets=2,cores=4,threads=2 with at most two threads")
        given = {}
        for part in str(self.smp).split(","):
            key, _, number = part.rpartition("=")
            if key not in ("", "cpus", *LEVELS) or not number.isdecimal():
                raise bad
            given[key or "cpus"] = int(number)
        if 0 in given.values():
            raise bad
        sockets, dies, cores, threads = (given.get(key, 1) for key in LEVELS)
        cpus = given.get("cpus", sockets * dies * cores * threads)
        if "cores" not in given:
            cores = cpus // (sockets * dies * threads)
        elif "sockets" not in given:
            sockets = cpus // (dies * cores * threads)
        elif "threads" not in given:
            threads = cpus // (sockets * dies * cores)
        if sockets * dies * cores * threads != cpus or threads > 2 or cpus > 255:
            raise bad
        return sockets, dies, cores, threads

    def takes_turns(self) -> bool:
        """With the host. Not under a debug kernel, whose tests want the host's timing."""
        return self.counted_time and "/" not in self.kernel

    def qemu_arguments(self) -> list[str]:
        sockets, cores, threads = self.topology()
        model, title = CPUS[self.cpu]
        brand = "AMD EPYC" if self.cpu in AMD else "Intel(R) Xeon(R)"
        hypervisor = "on" if self.cpu == "vm" or self.virtual else "off"
        leaves = f"xlevel={AMD[self.cpu]:#x}" if self.cpu in AMD else "level=0x1c"
        share = self.memory // sockets
        arguments = [
            "-cpu", f"{model},{leaves},hypervisor={hypervisor},la57=off,check=off,"
                    f"model-id={brand} {title} (emulated)",
            "-smp", f"sockets={sockets},cores={cores},threads={threads}",
            "-m", f"{share * sockets}M",
        ]
        if self.counted_time:
            arguments += ["-accel", "tcg,thread=single,tb-size=512", "-icount", "shift=0,sleep=off"]
        else:
            arguments += ["-accel", "tcg,thread=multi,tb-size=512"]
        for node in range(sockets):
            arguments += ["-object", f"memory-backend-ram,id=ram{node},size={share}M",
                          "-numa", f"node,nodeid={node},memdev=ram{node}",
                          "-numa", f"cpu,node-id={node},socket-id={node}"]
        if self.disk_latency:
            arguments += ["-drive", f"driver=null-co,size=1G,read-zeroes=on,if=virtio,"
                                    f"latency-ns={int(self.disk_latency * 1e6)}"]
        # The devices need no interrupt routing, and a debug kernel takes minutes over ACPI's.
        own = ["pci=noacpi"] if "/" in self.kernel else []
        # ACPI lists only the first bus.
        if self.has_intel_uncore():
            own.append(f"pci=lastbus={sockets * BUSES_PER_SOCKET - 1}")
        return [*arguments, "-append", " ".join([*KERNEL_ARGUMENTS, *own, self.append]).strip()]

    def model_environment(self) -> dict[str, str]:
        return {
            "MACHINE_CPU": self.cpu,
            "MACHINE_DIES": str(self.dies()),
            "MACHINE_COUNTER_BITS": str(self.counter_bits),
            "MACHINE_LIE": self.lie,
            "MACHINE_VIRTUAL": "1" if self.virtual else "",
            "MACHINE_UNCORE": "1" if self.uncore else "",
            "MACHINE_COHERENCE": "1" if self.coherence else "",
        }
