// SPDX-License-Identifier: GPL-2.0
/* tt doctor: each check gives a verdict, what it has found, and what would mend a lack. */
#include <fcntl.h>
#include <unistd.h>

#include "doctor/machine.h"
#include "optimization.h"
#include "verbs.h"

#define LOCKDOWN	"/sys/kernel/security/lockdown"
#define EFI_SECURE_BOOT	"/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
#define PPC_SECURE_BOOT	"/proc/device-tree/ibm,secure-boot"
#define CLOCKSOURCES	"/sys/devices/system/clocksource/clocksource0/available_clocksource"
#define RESERVE_MEM	"reserve_mem=4M:65536:timetrace nokaslr"
#define RHEL_9_4	427	/* its kernel's build number */

enum verdict { OK, LIMITED, BLOCKED, UNKNOWN };

struct finding {
	enum verdict verdict;
	const char *text;
	const char *remedy;
};

static const struct finding needs_headers = { UNKNOWN, "cannot read the kernel's headers, which would tell" };

static const char *to_get(const struct machine *m, const char *debian, const char *red_hat)
{
	if (m->family == OTHER_FAMILY)
		return draft("install your distribution's counterpart of Debian's %s", debian);
	return m->family == DEBIAN ? draft("apt install %s", debian) : draft("dnf install %s", red_hat);
}

static const char *boot_with(const struct machine *m, const char *arguments)
{
	if (m->family == OTHER_FAMILY)
		return draft("boot with %s", arguments);
	if (m->family == RED_HAT)
		return draft("grubby --update-kernel=ALL --args='%s' && reboot", arguments);
	return draft("echo 'GRUB_CMDLINE_LINUX=\"$GRUB_CMDLINE_LINUX %s\"' >>/etc/default/grub && update-grub && reboot",
		     arguments);
}

static struct finding lacks_option(const char *text, const char *option)
{
	return (struct finding){ LIMITED, text, draft("boot a kernel with CONFIG_%s=y", option) };
}

static bool is_supported(const struct machine *m)
{
	const char *rhel = strstr(machine_header(m, "generated/uapi/linux/version.h") ?: "", "RHEL_MAJOR 9");
	unsigned int major = 0, minor = 0, build = 0;

	if (rhel && strstr(rhel, "RHEL_MINOR "))
		return atoi(strstr(rhel, "RHEL_MINOR ") + strlen("RHEL_MINOR ")) >= 4;
	if (sscanf(m->names.release, "%u.%u.%*u-%u", &major, &minor, &build) < 2)
		return false;
	return major > 6 || (major == 6 && minor >= 1) || (strstr(m->names.release, ".el9") && build >= RHEL_9_4);
}

static struct finding check_kernel(const struct machine *m)
{
	const char *what = draft("%s on %s", m->names.release, m->names.machine);

	if (!machine_is(m, "x86_64") && !machine_is(m, "ppc64") && !machine_is(m, "aarch64"))
		return (struct finding){ BLOCKED, draft("%s; timetrace runs on x86_64, ppc64 and arm64", what) };
	if (!m->is_loaded && !is_supported(m))
		return (struct finding){ BLOCKED, draft("%s is too old", what),
					 "boot Linux 6.1 or later, or RHEL 9.4 or later" };
	return (struct finding){ OK, what };
}

static bool is_installed(const struct machine *m)
{
	return file_has(draft("/lib/modules/%s/modules.dep", m->names.release), "/timetrace.ko");
}

static struct finding check_headers(const struct machine *m)
{
	const char *release = m->names.release;

	if (exists(draft("%s/Makefile", m->build)))
		return (struct finding){ OK, m->build };
	return (struct finding){
		m->is_loaded || is_installed(m) ? LIMITED : BLOCKED, "none, so no module can be built",
		to_get(m, draft("linux-headers-%s", release), draft("kernel-devel-%s", release)),
	};
}

static struct finding check_module(const struct machine *m)
{
	char *version = read_file("/sys/module/timetrace/version");

	if (m->is_loaded && version && strcmp(version, TT_VERSION "\n"))
		return (struct finding){
			BLOCKED, draft("version %s is loaded, and this is tt " TT_VERSION, next_line(&version)),
			"rmmod timetrace && modprobe timetrace",
		};
	if (m->is_loaded)
		return (struct finding){ OK, "loaded" };
	if (!exists("/proc/modules"))
		return (struct finding){ BLOCKED, "this kernel takes no modules",
					 "build timetrace into a kernel, with add-to-kernel" };
	if (file_has("/proc/sys/kernel/modules_disabled", "1"))
		return (struct finding){ BLOCKED, "kernel.modules_disabled is 1",
					 "echo timetrace >/etc/modules-load.d/timetrace.conf && reboot" };
	if (is_installed(m))
		return (struct finding){ LIMITED, "not loaded, so only programs can record", "modprobe timetrace" };
	return (struct finding){
		LIMITED, "not installed for this kernel, so only programs can record",
		exists("/var/lib/dkms/timetrace") ? "dkms autoinstall && modprobe timetrace" :
			"make install && modprobe timetrace    # in timetrace's source",
	};
}

/* EFI's variable has four bytes of attributes first, and the property is big-endian. */
static bool has_secure_boot(void)
{
	int efi = open(EFI_SECURE_BOOT, O_RDONLY), ppc = open(PPC_SECURE_BOOT, O_RDONLY);
	u8 bytes[5];
	bool is_on = (read(efi, bytes, 5) == 5 && bytes[4]) || (read(ppc, bytes, 4) == 4 && bytes[3] >= 2);

	close(efi);
	close(ppc);
	return is_on;
}

static struct finding check_signatures(const struct machine *m)
{
	bool is_secure = has_secure_boot();

	if (!is_secure && !file_has("/sys/module/module/parameters/sig_enforce", "Y") &&
	    !file_has(LOCKDOWN, "[integrity]") && !file_has(LOCKDOWN, "[confidentiality]"))
		return (struct finding){ OK, "off, and modules need no signature" };
	if (m->is_loaded)
		return (struct finding){ OK, "modules need a signature, and timetrace is loaded" };
	return (struct finding){
		UNKNOWN, draft("%s, and timetrace loads only if it is signed with a key that the kernel trusts",
			       is_secure ? "on" : "off, but signatures are enforced"),
		!is_secure || machine_is(m, "ppc64") ? NULL :
		exists("/var/lib/shim-signed/mok/MOK.der") ? "mokutil --import /var/lib/shim-signed/mok/MOK.der && reboot" :
		"mokutil --import /var/lib/dkms/mok.pub && reboot    # the key of DKMS",
	};
}

static struct finding check_lockdown(const struct machine *m)
{
	if (file_has(LOCKDOWN, "[confidentiality]"))
		return (struct finding){ LIMITED, "confidentiality, which refuses all probes",
					 "boot with lockdown=integrity in place of lockdown=confidentiality" };
	if (file_has(LOCKDOWN, "[integrity]"))
		return (struct finding){ OK, "integrity, which allows probes" };
	if (file_has(LOCKDOWN, "[none]") || (m->config && !machine_has(m, "SECURITY_LOCKDOWN_LSM")) ||
	    (exists("/sys/kernel/security/lsm") && !exists(LOCKDOWN)))
		return (struct finding){ OK, "none" };
	return (struct finding){ UNKNOWN, "cannot read " LOCKDOWN,
				 exists(LOCKDOWN) ? NULL : "mount -t securityfs none /sys/kernel/security" };
}

static struct finding check_btf(const struct machine *m)
{
	if (exists("/sys/kernel/btf/vmlinux"))
		return (struct finding){ OK, "probes can use the names in the kernel's source" };
	return lacks_option("none, so probes cannot use names, and return probes cost more", "DEBUG_INFO_BTF");
}

/* The kernel stops offering the TSC once it has seen it drift, or differ between CPUs. */
static struct finding check_counter(const struct machine *m)
{
	if (!machine_is(m, "x86_64"))
		return (struct finding){ OK, "the architecture gives all CPUs one, of a fixed rate" };
	if (!exists(CLOCKSOURCES))
		return (struct finding){ UNKNOWN, "cannot read " CLOCKSOURCES };
	if (!file_has(CLOCKSOURCES, "tsc ") || file_has("/proc/cmdline", "tsc=unstable"))
		return (struct finding){
			LIMITED, "the kernel finds the TSC unstable, so times and the order across CPUs may be wrong",
			"taskset -c 0 COMMAND    # and \"dmesg | grep -i tsc\" says why",
		};
	if (file_has("/proc/cpuinfo", " nonstop_tsc"))
		return (struct finding){ OK, "the TSC is invariant, and the kernel trusts it" };
	if (file_has("/proc/cpuinfo", " hypervisor"))
		return (struct finding){ UNKNOWN, "the kernel trusts the TSC, but the hypervisor does not promise a fixed rate",
					 "start the guest with -cpu host,+invtsc" };
	return (struct finding){ LIMITED, "the TSC may stop while a CPU idles", "cpupower idle-set -D 0" };
}

static struct finding check_ftrace(const struct machine *m)
{
	if (!exists("/proc/sys/kernel/ftrace_enabled"))
		return lacks_option("none, so a probe on a function is a kprobe, which costs more", "FUNCTION_TRACER");
	if (file_has("/proc/sys/kernel/ftrace_enabled", "0"))
		return (struct finding){ LIMITED, "off, which silences probes on functions",
					 "sysctl kernel.ftrace_enabled=1" };
	return (struct finding){ OK, "on" };
}

static struct finding check_optprobes(const struct machine *m)
{
	enum optimization setting;

	if (optimization_read(&setting))
		return (struct finding){ UNKNOWN, "cannot read " SYSCTL_FILE };
	if (setting == OPTIMIZATION_ON)
		return (struct finding){ OK, "on, so a probe inside a function can be a branch" };
	if (setting == OPTIMIZATION_OFF)
		return (struct finding){ LIMITED, "off, so a probe inside a function is a trap",
					 "sysctl debug.kprobes-optimization=1" };
	if (m->config && !machine_has(m, "KPROBES"))
		return lacks_option("no kprobes, so only tracepoints can be probed in the kernel", "KPROBES");
	if (machine_is(m, "aarch64"))
		return (struct finding){ LIMITED, "arm64 has none, so a probe inside a function is a trap" };
	return lacks_option("none, so a probe inside a function is a trap", "OPTPROBES");
}

/* As Kbuild decides it. */
static bool allows_trampoline(const struct machine *m)
{
	if (machine_has(m, "CC_IS_CLANG") || !machine_has(m, "KRETPROBE_ON_RETHOOK") ||
	    !machine_has(m, "DYNAMIC_FTRACE_WITH_ARGS"))
		return false;
	if (machine_is(m, "x86_64"))
		return !machine_has(m, "LIVEPATCH") || !machine_has(m, "FRAME_POINTER");
	return machine_has(m, "MPROFILE_KERNEL") && !machine_has(m, "LIVEPATCH") &&
	       !machine_has(m, "ARCH_USING_PATCHABLE_FUNCTION_ENTRY") && !machine_has(m, "PPC_KERNEL_PCREL") &&
	       !machine_has(m, "DYNAMIC_FTRACE_WITH_DIRECT_CALLS");
}

static struct finding check_returns(const struct machine *m)
{
	const char *fprobe = machine_header(m, "linux/fprobe.h");

	if (!m->config || !fprobe)
		return needs_headers;
	if (!machine_has(m, "KPROBES"))
		return lacks_option("none", "KPROBES");
	if (!machine_has(m, "FPROBE") || !strstr(fprobe, "ret_ip"))
		return (struct finding){ LIMITED, "kretprobes, which are the dearest, and slow to set in numbers",
					 "boot Linux 6.5 or later with CONFIG_FPROBE=y" };
	if (!allows_trampoline(m) || !exists("/sys/kernel/btf/vmlinux"))
		return (struct finding){ LIMITED, "fprobes, since this kernel rules out the cheaper trampoline" };
	if (m->is_loaded && !exists("/sys/module/timetrace_return"))
		return (struct finding){ LIMITED, "fprobes, since the cheaper trampoline is not loaded",
					 "modprobe timetrace_return" };
	return (struct finding){ OK, "the trampoline, which is the cheapest" };
}

static struct finding check_uprobes(const struct machine *m)
{
	if (machine_has(m, "UPROBES") || exists("/sys/bus/event_source/devices/uprobe"))
		return (struct finding){ OK, "probes can go on the functions of programs" };
	if (!m->config)
		return needs_headers;
	return lacks_option("none, so no probe can go on a function of a program", "UPROBE_EVENTS");
}

static struct finding check_crash_memory(const struct machine *m)
{
	static const char lack[] = "none, so only the log or a memory dump has the trace after a panic";
	char *set = read_file("/sys/module/timetrace/parameters/crash_mem");
	const char *header = machine_header(m, "linux/mm.h");

	if (set && *set != '\n' && *set && !starts_with(set, "(null)"))
		return (struct finding){ OK, draft("crash_mem=%s", next_line(&set)) };
	if (!set && errno == EACCES)
		return (struct finding){ UNKNOWN, "only root can read the module's parameter" };
	if (file_has("/proc/cmdline", ":timetrace"))
		return (struct finding){
			LIMITED, "RAM is set aside, but the module has not been given it",
			"echo options timetrace crash_mem=timetrace crash_file=/var/log/timetrace.crash >/etc/modprobe.d/timetrace.conf && reboot",
		};
	if (header && strstr(header, "reserve_mem_find_by_name"))
		return (struct finding){ LIMITED, lack, boot_with(m, RESERVE_MEM " panic=5") };
	return (struct finding){ LIMITED, lack,
				 draft("set RAM aside with %s=, as the manual's crashes.md says",
				       machine_is(m, "x86_64") ? "memmap" : "mem") };
}

static struct finding check_kdump(const struct machine *m)
{
	static const char lack[] = "so a panic leaves no dump for tt recover";
	const char *size = read_file("/sys/kernel/kexec_crash_size");

	if (file_has("/sys/kernel/kexec_crash_loaded", "1"))
		return (struct finding){ OK, "a capture kernel is loaded" };
	if (!size)
		return lacks_option(draft("none, %s", lack), "CRASH_DUMP");
	/* Debian's package sets the memory aside itself. */
	if (*size == '0')
		return (struct finding){
			LIMITED, draft("no memory is set aside, %s", lack),
			m->family == DEBIAN ? "apt install kdump-tools && reboot" : boot_with(m, "crashkernel=512M"),
		};
	return (struct finding){
		LIMITED, draft("no capture kernel is loaded, %s", lack),
		draft("%s && systemctl enable --now %s", to_get(m, "kdump-tools", "/usr/bin/kdumpctl"),
		      m->family == DEBIAN ? "kdump-tools" : "kdump"),
	};
}

static const struct {
	const char *topic;
	struct finding (*run)(const struct machine *m);
} checks[] = {
	{ "kernel", check_kernel },
	{ "headers", check_headers },
	{ "module", check_module },
	{ "Secure Boot", check_signatures },
	{ "lockdown", check_lockdown },
	{ "BTF", check_btf },
	{ "counter", check_counter },
	{ "ftrace", check_ftrace },
	{ "optprobes", check_optprobes },
	{ "return hook", check_returns },
	{ "uprobes", check_uprobes },
	{ "crash memory", check_crash_memory },
	{ "kdump", check_kdump },
};

int doctor_main(const struct options *options)
{
	static const char * const verdicts[] = {
		[OK] = "ok", [LIMITED] = "limited", [BLOCKED] = "BLOCKED", [UNKNOWN] = "unknown",
	};
	bool is_blocked = false;
	struct machine m;

	machine_learn(&m);
	for (size_t i = 0; i < ARRAY_SIZE(checks); i++) {
		struct finding found = checks[i].run(&m);

		printf("%-8s %-13s %s\n", verdicts[found.verdict], checks[i].topic, escaped(found.text, ""));
		if (found.remedy)
			printf("%22s to mend, as root: %s\n", "", escaped(found.remedy, ""));
		is_blocked |= found.verdict == BLOCKED;
	}
	return is_blocked;
}
