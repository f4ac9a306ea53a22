// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include "sample/elf.h"
#include "sample/files.h"

#define MAX_BYTES	(256 << 20)	/* of what is read in one piece */
#define MEMORY_SHARE	16		/* nor is a piece more than this part of the free memory */
#define MAX_ID_BYTES	64
#define NOTE_HEAD	(sizeof(GElf_Nhdr) + sizeof(ELF_NOTE_GNU))
#define BUILD_ID	".note.gnu.build-id"
#define DEBUG_FOLDER	"/usr/lib/debug"

static const char *name_of(Elf *elf, const GElf_Shdr *header)
{
	size_t names;

	return elf_getshdrstrndx(elf, &names) ? "" : elf_strptr(elf, names, header->sh_name) ?: "";
}

static bool unpacks_above(Elf_Scn *section, const GElf_Shdr *header, u64 most)
{
	GElf_Chdr packed;

	return header->sh_flags & SHF_COMPRESSED &&
	       (!gelf_getchdr(section, &packed) || packed.ch_size > most);
}

/* libdw would read all of DWARF's sections, which can take gigabytes. */
static bool is_needless(const char *name)
{
	return strstr(name, "debug_") && strcmp(name, ".debug_frame");
}

/* The names are in a section too, so they can be looked at only once the large ones are hidden. */
static void hide_sections(Elf *elf, u64 most, bool by_name)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header))
			continue;
		if (!by_name ? header.sh_size > most :
		    is_needless(name_of(elf, &header)) || unpacks_above(section, &header, most)) {
			header.sh_type = SHT_NOBITS;
			gelf_update_shdr(section, &header);
		}
	}
}

/* Without a section for .eh_frame, libdw would find it by a segment, and read the whole file. */
static void hide_frame_segment(Elf *elf)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_GNU_EH_FRAME) {
			segment.p_type = PT_NULL;
			gelf_update_phdr(elf, i, &segment);
		}
	}
}

Elf *elf_open(int fd)
{
	u64 most = min(memory_available() / MEMORY_SHARE, MAX_BYTES);
	Elf64_Ehdr head;
	Elf *elf;

	/* The last two mean that the count is elsewhere, and may be in the billions. */
	if (pread(fd, &head, sizeof(head), 0) != sizeof(head) ||
	    memcmp(head.e_ident, ELFMAG, SELFMAG) || head.e_ident[EI_CLASS] != ELFCLASS64 ||
	    (head.e_shoff && !head.e_shnum) || head.e_phnum == PN_XNUM)
		return NULL;
	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	hide_sections(elf, most, false);
	hide_sections(elf, most, true);
	if (lseek(fd, 0, SEEK_END) > (off_t)most)
		hide_frame_segment(elf);
	return elf;
}

Elf_Data *elf_section(Elf *elf, const char *name, GElf_Shdr *header)
{
	GElf_Shdr own;

	header = header ?: &own;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS &&
		    header->sh_size && !strcmp(name_of(elf, header), name))
			return elf_getdata(section, NULL);
	return NULL;
}

static bool has_id(Elf *elf, const Elf_Data *wanted)
{
	const Elf_Data *id = elf_section(elf, BUILD_ID, NULL);

	return id && id->d_size == wanted->d_size && !memcmp(id->d_buf, wanted->d_buf, id->d_size);
}

static bool has_checksum(int fd, u32 wanted)
{
	unsigned char buffer[1 << 16];
	u64 sum = 0, at = 0;
	ssize_t len;

	for (; at <= MAX_BYTES && (len = pread(fd, buffer, sizeof(buffer), at)) > 0; at += len)
		sum = crc32(sum, buffer, len);
	return sum == wanted;
}

/* A debug file has the program's build @id; or if there is none, the checksum @sum. */
static Elf *try_debug(int root, const char *path, const Elf_Data *id, u32 sum, int *fd)
{
	struct stat status;
	Elf *elf;

	*fd = file_open(root, path, &status, NULL);
	if (*fd < 0)
		return NULL;
	/* To read a file of /proc or /sys, which has no blocks, can have any effect. */
	elf = status.st_blocks ? elf_open(*fd) : NULL;
	if (elf && (id ? has_id(elf, id) : has_checksum(*fd, sum)))
		return elf;
	elf_end(elf);
	close(*fd);
	*fd = -1;
	return NULL;
}

/* The places are those where gdb looks. A container's debug files may be on the host too. */
Elf *elf_open_debug(Elf *elf, int root, const char *path, int *fd)
{
	const Elf_Data *id = elf_section(elf, BUILD_ID, NULL);
	const Elf_Data *link = elf_section(elf, ".gnu_debuglink", NULL);
	int folder = basename(path) - path, roots[] = { root, open("/", O_PATH | O_CLOEXEC) };
	char *paths[4] = {};
	Elf *debug = NULL;
	u32 sum = 0;

	if (id && id->d_size > NOTE_HEAD && id->d_size <= NOTE_HEAD + MAX_ID_BYTES) {
		paths[0] = format(DEBUG_FOLDER "/.build-id/");
		for (size_t i = NOTE_HEAD; i < id->d_size; i++)
			extend(paths, i == NOTE_HEAD ? "%02x/" : "%02x", ((u8 *)id->d_buf)[i]);
		extend(paths, ".debug");
	}
	if (link && link->d_size > sizeof(sum) && memchr(link->d_buf, '\0', link->d_size) &&
	    !strchr(link->d_buf, '/')) {
		const char *name = link->d_buf;

		memcpy(&sum, name + link->d_size - sizeof(sum), sizeof(sum));
		paths[1] = format("%.*s%s", folder, path, name);
		paths[2] = format("%.*s.debug/%s", folder, path, name);
		paths[3] = format(DEBUG_FOLDER "%s", paths[1]);
	}
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		for (size_t j = 0; paths[i] && !debug && j < ARRAY_SIZE(roots); j++)
			debug = try_debug(roots[j], paths[i], id, sum, fd);
		free(paths[i]);
	}
	close(roots[1]);
	return debug;
}
