// SPDX-License-Identifier: GPL-2.0
#include "recover/atlas.h"

static struct tt_node *read_node(struct dump *dump, u64 address)
{
	struct tt_node head, *node;
	size_t size = sizeof(head);

	if (!dump_read(dump, address, &head, sizeof(head)))
		return NULL;
	if (head.kind == TT_NODE_MAP && head.count <= TT_NODE_PAGES)
		size += head.count * sizeof(u64);
	else if (head.kind != TT_NODE_MODULE && head.kind != TT_NODE_RECORDING)
		return NULL;

	node = allocated(calloc(1, size));
	*node = head;
	node->module.name[sizeof(node->module.name) - 1] = '\0';
	if (dump_read(dump, address + sizeof(head), node->page, size - sizeof(head)))
		return node;
	free(node);
	return NULL;
}

static int by_kind_and_start(const void *pa, const void *pb)
{
	const struct tt_node *a = *(struct tt_node **)pa, *b = *(struct tt_node **)pb;

	if (a->kind != b->kind)
		return a->kind < b->kind ? -1 : 1;
	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	return (a->count > b->count) - (a->count < b->count);
}

/* Damage may have closed the list into a circle, which then leads back to a node that was noted. */
static void read_nodes(struct atlas *atlas)
{
	u64 address = atlas->anchor.first_node, noted = 0;

	while (address && address != noted) {
		struct tt_node *node = read_node(atlas->dump, address);

		if (!node)
			break;
		APPEND(atlas->nodes, atlas->node_count) = node;
		atlas->map_count += node->kind == TT_NODE_MAP;
		if (!(atlas->node_count & (atlas->node_count - 1)))
			noted = address;
		address = node->next;
	}
	atlas->is_cut = address;
	if (atlas->nodes)
		qsort(atlas->nodes, atlas->node_count, sizeof(*atlas->nodes), by_kind_and_start);
}

struct atlas *atlas_load(struct dump *dump, u64 address)
{
	struct atlas *atlas = allocated(calloc(1, sizeof(*atlas)));
	struct tt_anchor *anchor = &atlas->anchor;
	const size_t head = offsetof(struct tt_anchor, errors);

	atlas->dump = dump;
	if (!dump_read(dump, address, anchor, head) || !anchor->hz || anchor->ncpus > ATLAS_MAX_CPUS ||
	    anchor->page_size < 4096 || anchor->page_size > 65536) {
		free(atlas);
		return NULL;
	}
	dump_read(dump, address + head, anchor->errors, sizeof(*anchor) - head);
	if (anchor->version == 1)
		memset(&anchor->boot, 0, sizeof(*anchor) - offsetof(struct tt_anchor, boot));
	anchor->vmcoreinfo[sizeof(anchor->vmcoreinfo) - 1] = '\0';
	read_nodes(atlas);
	return atlas;
}

void atlas_free(struct atlas *atlas)
{
	if (!atlas)
		return;
	for (size_t i = 0; i < atlas->node_count; i++)
		free(atlas->nodes[i]);
	for (size_t i = 0; i < atlas->symbol_count; i++)
		free(atlas->symbols[i].name);
	free(atlas->symbols);
	free(atlas->nodes);
	free(atlas);
}

/* Maps overlap where small things share a page, so the one that starts last may end too soon. */
static bool translate(const struct atlas *atlas, u64 address, u64 *physical)
{
	u64 page_size = atlas->anchor.page_size;
	size_t low = 0, high = atlas->map_count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (atlas->nodes[middle]->start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	while (low--) {
		const struct tt_node *map = atlas->nodes[low];
		u64 page = (address - map->start) / page_size;

		if (page >= TT_NODE_PAGES)
			break;
		if (page < map->count) {
			*physical = map->page[page] + address % page_size;
			return true;
		}
	}
	return false;
}

static bool read_pages(const struct atlas *atlas, bool in_image, u64 address, char *to, size_t size)
{
	bool all = true;

	while (size) {
		size_t part = min(size, 4096 - address % 4096);
		u64 physical = address - atlas->anchor.image_offset;

		if (!(in_image || translate(atlas, address, &physical)) ||
		    !dump_read(atlas->dump, physical, to, part)) {
			memset(to, 0, part);
			all = false;
		}
		address += part;
		to += part;
		size -= part;
	}
	return all;
}

bool atlas_read(const struct atlas *atlas, u64 address, void *to, size_t size)
{
	return read_pages(atlas, false, address, to, size);
}

bool atlas_read_image(const struct atlas *atlas, u64 address, void *to, size_t size)
{
	return read_pages(atlas, true, address, to, size);
}

bool atlas_read_cpu(const struct atlas *atlas, u64 cpus, unsigned int cpu, struct tt_atlas_cpu *place)
{
	return atlas_read(atlas, cpus + cpu * sizeof(*place), place, sizeof(*place));
}
