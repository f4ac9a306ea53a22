# SPDX-License-Identifier: GPL-2.0
# "make rpm" gives this its version and its source.

# RHEL has this library only in EPEL. Without it, tt lacks the verb recover.
%bcond_without kdumpfile

%global unit /usr/lib/systemd/system/timetrace@.service
# The scripts name their interpreter themselves, and are of no use to others as modules.
%global __brp_python_bytecompile %{nil}
%global debug_package %{nil}

Name:           timetrace
Version:        %{timetrace_version}
Release:        1%{?dist}
Summary:        Low-overhead kernel event tracer
License:        GPL-2.0-only
Source:         timetrace-%{version}.tar.gz
ExclusiveArch:  x86_64 ppc64le aarch64

BuildRequires:  gawk gcc gcc-c++ make elfutils-devel libbpf-devel libstdc++-static
%if %{with kdumpfile}
BuildRequires:  libkdumpfile-devel
%endif

%description
timetrace records time-stamped events from any kernel context in per-CPU
lock-free rings.

%package dkms
Summary:        Low-overhead kernel event tracer (DKMS source)
BuildArch:      noarch
Requires:       dkms gcc make kernel-devel
Requires(post): dkms
Requires(preun): dkms
Recommends:     timetrace-tools = %{version}-%{release}

%description dkms
The source of the timetrace module, which DKMS builds for each kernel whose
headers are installed.

%package tools
Summary:        Low-overhead kernel event tracer (commands and headers)
Requires:       python3 >= 3.9
Requires:       python3-numpy
Recommends:     python3-matplotlib
Suggests:       timetrace-dkms
Conflicts:      timetrace-dkms < %{version}

%description tools
tt, which sets probes, saves traces and measures what a probe costs; ttmerge,
which puts traces on one timeline; ttreport, which explains them; and the headers
for modules and programs that record their own events.

%prep
%setup -q

%build
make -C tools CFLAGS="%{optflags}" LDFLAGS="%{?build_ldflags}"

%install
make install-tools install-dkms-source DESTDIR=%{buildroot} PREFIX=/usr \
	CFLAGS="%{optflags}" LDFLAGS="%{?build_ldflags}"
sed 's/#MODULE_VERSION#/%{version}/' packaging/dkms.conf \
	>%{buildroot}/usr/src/timetrace-%{version}/dkms.conf

# A kernel that the module does not build for is no reason to fail; DKMS says why.
%post dkms
dkms add -m timetrace -v %{version} --rpm_safe_upgrade
for headers in /lib/modules/*/build/Makefile; do
	kernel=${headers#/lib/modules/}
	[ ! -e "$headers" ] || dkms install --force -m timetrace -v %{version} -k "${kernel%%%%/*}"
done
exit 0

%preun dkms
dkms remove -m timetrace -v %{version} --all --rpm_safe_upgrade
exit 0

# Python compiles the scripts when root runs them.
%preun tools
find /usr/share/timetrace -name __pycache__ -prune -exec rm -rf {} +
if [ "$1" = 0 ] && [ -d /run/systemd/system ]; then
	systemctl stop 'timetrace@*'
fi
exit 0

%files dkms
%license COPYING
/usr/src/timetrace-%{version}

%files tools
%license COPYING
%doc CHANGELOG.md docs examples/client examples/user
%dir /etc/timetrace
%config(noreplace) /etc/timetrace/flight.conf
%{unit}
/usr/bin/tt*
/usr/include/timetrace*
/usr/share/bash-completion/completions/tt*
/usr/share/man/man1/tt*
/usr/share/pkgconfig/timetrace.pc
/usr/share/timetrace
