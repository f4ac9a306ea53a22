// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <unistd.h>

#include "program/file.h"
#include "sample/elf.h"
#include "sample/files.h"
#include "sample/names.h"

#define OWN_ORDER	(htole16(1) == 1 ? ELFDATA2LSB : ELFDATA2MSB)

static struct program *programs;

/* Programmers know read, and neither __read nor __GI___libc_read. */
static int by_address(const void *a, const void *b)
{
	const struct program_symbol *x = a, *y = b;

	if (x->address != y->address)
		return x->address < y->address ? -1 : 1;
	return x->is_local - y->is_local ?: (int)(strspn(x->name, "_") - strspn(y->name, "_")) ?:
	       (int)(strlen(x->name) - strlen(y->name)) ?: strcmp(x->name, y->name);
}

static bool read_symbols(struct program *p, Elf *elf, const char *section)
{
	GElf_Shdr header;
	Elf_Data *table = elf_section(elf, section, &header);
	GElf_Sym symbol;

	for (int i = 0; gelf_getsym(table, i, &symbol); i++) {
		const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
		u8 type = GELF_ST_TYPE(symbol.st_info);

		if (!name || !*name || strnlen(name, NAME_MAX_RAW) == NAME_MAX_RAW || type == STT_FILE)
			continue;
		if (strchr(name, '@'))
			name = format("%.*s", (int)strcspn(name, "@"), name);
		APPEND(p->symbols, p->count) = (struct program_symbol){
			name, symbol.st_value, type, symbol.st_other,
			GELF_ST_BIND(symbol.st_info) == STB_LOCAL, symbol.st_shndx == SHN_UNDEF,
		};
	}
	return table;
}

static bool is_marked_as_program(Elf *elf)
{
	Elf_Data *entries = elf_section(elf, ".dynamic", NULL);
	GElf_Dyn entry;

	for (int i = 0; gelf_getdyn(entries, i, &entry); i++)
		if (entry.d_tag == DT_FLAGS_1)
			return entry.d_un.d_val & DF_1_PIE;
	return false;
}

bool program_needs(const struct program *p, const char *pattern)
{
	GElf_Shdr header;
	Elf_Data *entries = elf_section(p->elf, ".dynamic", &header);
	GElf_Dyn entry;

	for (int i = 0; gelf_getdyn(entries, i, &entry); i++) {
		const char *name = elf_strptr(p->elf, header.sh_link, entry.d_un.d_val);

		if (entry.d_tag == DT_NEEDED && name && !fnmatch(pattern, name, FNM_EXTMATCH))
			return true;
	}
	return false;
}

/* Its debug file is looked for by the path that it has under @root, without symbolic links. */
static Elf *open_debug(const struct program *p, int root, int *fd)
{
	char path[PATH_MAX] = "";

	if (readlink(draft("/proc/self/fd/%d", p->fd), path, sizeof(path) - 1) < 0)
		return NULL;
	return elf_open_debug(p->elf, root, path, fd);
}

static char *read_program(struct program *p, int root)
{
	int debug_fd = -1;
	GElf_Ehdr head;
	Elf *debug;

	p->elf = elf_open(p->fd);
	if (!p->elf || !gelf_getehdr(p->elf, &head) || (head.e_type != ET_EXEC && head.e_type != ET_DYN))
		return draft("is not a 64-bit program or shared library; for a script, probe its interpreter");
	if (head.e_machine != OWN_MACHINE || head.e_ident[EI_DATA] != OWN_ORDER)
		return draft("is for another architecture");

	p->is_library = head.e_type == ET_DYN && !is_marked_as_program(p->elf);
	p->is_go = elf_section(p->elf, ".go.buildinfo", NULL) ||
		   elf_section(p->elf, ".note.go.buildid", NULL);
	p->frames = dwarf_getcfi_elf(p->elf);
	debug = open_debug(p, root, &debug_fd);
	p->is_stripped = !read_symbols(p, debug, ".symtab") && !read_symbols(p, p->elf, ".symtab");
	if (debug_fd >= 0)
		close(debug_fd);
	read_symbols(p, p->elf, ".dynsym");
	if (p->count)
		qsort(p->symbols, p->count, sizeof(*p->symbols), by_address);
	return NULL;
}

/*
 * A path in /proc/PID has that process's root. Beneath /proc/PID/root, even a symbolic
 * link stays there, as it does for the process: *@inside is then the rest of the path.
 */
static int open_root(const char *path, const char **inside)
{
	int end = 0;

	sscanf(path, "/proc/%*[0-9]/%n", &end);
	*inside = end && starts_with(path + end, "root/") ? path + end + strlen("root") : NULL;
	return open(end ? draft("%.*sroot", end, path) : "/", O_PATH | O_CLOEXEC);
}

char *program_open(const char *path, const struct program **program)
{
	const char *inside;
	int root = open_root(path, &inside);
	struct program p = { programs };
	char *why = NULL;

	if (root < 0)
		return draft("cannot open %s: %m", path);
	errno = 0;
	p.fd = file_open(inside ? root : AT_FDCWD, inside ?: path, &p.status, NULL);
	if (p.fd < 0) {
		why = errno ? draft("cannot open %s: %m", path) : draft("%s is not a regular file", path);
		close(root);
		return why;
	}

	for (*program = programs; *program; *program = (*program)->next)
		if ((*program)->status.st_dev == p.status.st_dev &&
		    (*program)->status.st_ino == p.status.st_ino)
			break;
	if (!*program)
		why = read_program(&p, root);
	close(root);
	if (*program || why)
		close(p.fd);
	else
		*program = programs = memcpy(resize(NULL, 1, sizeof(p)), &p, sizeof(p));
	return why ? draft("%s %s", path, why) : NULL;
}

/* The kernel leaves code alone that the program can write to. */
bool program_code_at(const struct program *p, u64 address, u64 *offset, union code *code)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(p->elf, i, &segment); i++) {
		if (segment.p_type != PT_LOAD || (segment.p_flags & (PF_X | PF_W)) != PF_X ||
		    address - segment.p_vaddr >= segment.p_filesz)
			continue;
		*offset = address - segment.p_vaddr + segment.p_offset;
		*code = (union code){};
		return pread(p->fd, code, sizeof(*code), *offset) > 0;
	}
	return false;
}
