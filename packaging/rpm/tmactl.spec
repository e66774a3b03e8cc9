# "make rpm" fills in the version, the date and the libraries.
%global register %{_libexecdir}/tma-dkms/register
%global hook %{_prefix}/lib/kernel/install.d/41-tma.install

Name:           tmactl
Version:        @VERSION@
Release:        1%{?dist}
Summary:        Show what busy CPUs are waiting for, by top-down analysis
# uapi/tma.h also has the Linux syscall note.
License:        GPL-2.0-only
Source0:        %{name}-%{version}.tar.gz
ExclusiveArch:  x86_64 aarch64

BuildRequires:  gcc
# For the BPF programs.
BuildRequires:  clang
BuildRequires:  make
BuildRequires:  scdoc
# For libiberty.
BuildRequires:  binutils-devel
BuildRequires:  @LIBRARIES@
# The tool loads these only when it needs them, so rpm does not see them.
Requires:       capstone
Requires:       elfutils-libs
Requires:       libbpf
Requires:       libzstd
Requires:       ncurses-libs
Requires:       zlib
%ifarch x86_64
BuildRequires:  libipt-devel
Requires:       libipt
Recommends:     tma-dkms = %{version}-%{release}
%endif

%description
Top-down microarchitecture analysis divides a CPU's time among the front end,
bad speculation, the back end and useful work, and drills down to causes such
as contested cache lines. tmactl counts through the tma kernel module, or
through perf where that is absent, and gives the verdict on one screen.

%ifarch x86_64
%package -n tma-dkms
Summary:        Kernel module that counts for tmactl (DKMS source)
BuildArch:      noarch
Requires:       dkms
Requires(post): dkms
Requires(preun): dkms
Requires(preun): kmod
Recommends:     kernel-devel

%description -n tma-dkms
The tma module programs the core PMU through the kernel's perf hooks, counts
on each CPU, and serves sums over generic netlink. This package has DKMS build
it for each kernel that has headers. A kernel that it cannot be built for
still installs.
%endif

%prep
%setup -q

%build
%make_build V=1 WERROR= CFLAGS="%{optflags} -fPIE" LDFLAGS="%{?build_ldflags} -pie"

%install
%{__make} install-tool DESTDIR=%{buildroot} PREFIX=%{_prefix}
gzip -9n %{buildroot}%{_mandir}/man1/*.1
cp -r README.md docs/*.md docs/*/ %{buildroot}%{_datadir}/doc/%{name}
%ifarch x86_64
%{__make} install-module DESTDIR=%{buildroot} KERNEL_HOOKS=%{hook}
%{__install} -D packaging/register %{buildroot}%{register}
%endif

%check
build/tmactl --version

# Recording takes counters and disk space, so no service is enabled.
%preun
if [ "$1" = 0 ] && [ -d /run/systemd/system ]; then
    systemctl --no-reload disable --now tmactl-export.timer \
        tmactl-record.service tmactl-collect.service || :
fi

%ifarch x86_64
# rpm removes the old version last. DKMS has to let go of it while its source is there.
%pre -n tma-dkms
if [ "$1" -gt 1 ]; then
    %{register} forget %{version} || :
fi

%post -n tma-dkms
%{register} add %{version}

%preun -n tma-dkms
if [ "$1" = 0 ]; then
    %{register} remove %{version}
fi

# kernel-install does not run for a kernel-devel that comes later than its kernel.
%transfiletriggerin -n tma-dkms -- /usr/src/kernels
cat >/dev/null
%{register} build
%endif

%files
%license LICENSE
%{_bindir}/tmactl
%{_mandir}/man1/tmactl*.1*
%{_datadir}/bash-completion/completions/tmactl
%{_prefix}/lib/systemd/system/tmactl-*
%doc %{_datadir}/doc/%{name}

%ifarch x86_64
%files -n tma-dkms
%license LICENSE
%{_usrsrc}/tma-%{version}
%{_libexecdir}/tma-dkms
%{hook}
%endif

%changelog
* @DATE@ tmactl maintainers <maintainers@tmactl.example> - @VERSION@-1
- Version @VERSION@.
