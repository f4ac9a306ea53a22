# SPDX-License-Identifier: GPL-2.0
"""Each kind of C type, in a real function of the kernel, against a value that the test knows.

programs/known_values.c supplies the values. The kinds that no function here has (enum64, float,
__int128, packed structs and type tags) are in unit/test_tt_names.py.
"""

import re
import shlex
import struct
import subprocess

import pytest

from lab import boot
from matrix import every_arch, slow_on, with_network_and_btf
from probing import fields
from traces import read_file

pytestmark = [with_network_and_btf, every_arch, slow_on("ppc64le-6.12", "arm64-6.12")]

LABEL = "sixteen-bytes-ok"
UUID = "00112233-4455-6677-8899-aabbccddeeff"
COMMON = "sk->__sk_common"

# An event's name, the rest of its definition, and fields that one of its hits must have.
CASES = {
    "r:failed": ("do_mmap if $retval < 0", dict(ret="-EEXIST")),
    "r:by_name": ("do_mmap if $retval == -EEXIST && $retval == -17", dict(ret="-EEXIST")),
    "r:mapped": ("do_mmap $retval if ret > 0", dict(ret=0x70000000)),
    "r:no_pointer": ("do_filp_open $retval if ret < 0", dict(ret="-ENOENT")),
    "r:pointer": ("do_filp_open $retval->f_inode->i_ino if $retval >= 0", dict(i_ino="{inode}")),
    "r:bare": ("ext4_llseek $arg3:u8 $retval $arg2:s64", dict(arg1=0, ret="-EINVAL")),
    "p:loff_t": ("ext4_llseek offset whence", dict(offset=-5000000000, whence=0)),
    "r:size_t": ("vfs_write count buf:char[7] $retval", dict(count=7, buf='"0123456"', ret=7)),
    "p:atomic_t": ("ext4_sync_file file->f_inode->i_writecount", dict(i_writecount=1)),
    "r:pid_t": ("kernel_clone $retval", dict(ret="{child}")),
    "p:umode_t": ("security_path_chmod mode", dict(mode=0o640)),
    "p:kuid_t": ("security_path_chown uid gid", dict(uid=1234, gid=5678)),
    "p:ktime_t": ("hrtimer_nanosleep rqtp if mode == HRTIMER_MODE_REL", dict(rqtp=1234567, mode=1)),
    "p:sector_t": ("iomap_bmap bno", dict(bno=5)),
    "r:blk_status_t": ("virtio_queue_rq $retval", dict(ret=0)),
    "r:vm_fault_t": ("filemap_fault $retval vmf->address", dict(ret=2, address=0x70000000)),
    "r:bool": ("capable cap $retval", dict(cap=17, ret=1)),
    "p:char": ("seq_putc c", dict(c=r"'\x0a'")),
    "p:struct": ("timestamp_truncate t.tv_sec t.tv_nsec inode->i_ino",
                 dict(tv_sec=1234567890, tv_nsec=987654321, i_ino="{inode}")),
    "p:union": ("sk_setsockopt optname +0(optval.user):s32 optval.is_kernel optlen",
                dict(optname=15, user=1, is_kernel=0, optlen=4)),
    "p:varargs": ("__ext4_msg $arg*", dict(prefix=r'"\x016"')),
    "p:be": (f"tcp_connect {COMMON}.skc_daddr {COMMON}.skc_num if {COMMON}.skc_dport == 8080",
             dict(skc_daddr=0x7f000001, skc_num=4660, skc_dport=8080)),
    "p:be_parameter": ("__inet_lookup_established $arg*",
                       dict(saddr=0x7f000002, sport=4660, hnum=8080)),
    "r:be_result": ("eth_type_trans dev->name $retval", dict(name='"lo"', ret=0x800)),
    "p:signed_enum": ("eth_type_trans if dev->dev.power.last_status == RPM_INVALID",
                      dict(last_status=-1)),
    "p:bits": (f"tcp_connect {COMMON}.skc_reuse {COMMON}.skc_reuseport {COMMON}.skc_ipv6only",
               dict(skc_reuse=0, skc_reuseport=1, skc_ipv6only=0)),
    "p:volatile": (f"tcp_connect {COMMON}.skc_state", dict(skc_state=2)),
    "p:gfp_t": ("tcp_connect sk->sk_allocation", dict(sk_allocation=0xcc0)),
    "p:function": ("tcp_connect sk->sk_data_ready", dict(sk_data_ready="sock_def_readable")),
    "p:header": ("tcp_v4_fill_cb th->syn th->ack th->dest iph->version iph->ihl iph->tos "
                 "iph->tot_len iph->id iph->frag_off iph->ttl iph->protocol iph->check iph->saddr "
                 "iph->daddr", dict(syn=1, ack=0, dest=8080, version=4, ihl=5)),
    "p:array": (f'ext4_setup_super es->s_uuid if es->s_volume_name == "{LABEL}"',
                dict(s_volume_name=f'"{LABEL}"', s_uuid=f'"{UUID.replace("-", "")}"')),
    "p:le": ("ext4_setup_super es->s_magic es->s_blocks_count_lo",
             dict(s_magic=0xef53, s_blocks_count_lo=4096)),
    "p:dev_t": ("ext4_setup_super sb->s_dev", dict(s_dev="{device}")),
}


@pytest.fixture(scope="module")
def recorded(kernel, tmp_path_factory):
    """The fields of the hits by their event's name, and the values that differ between runs."""
    disk = tmp_path_factory.mktemp("values") / "disk"
    subprocess.run(["/sbin/mke2fs", "-q", "-t", "ext4", "-b", "4096", "-I", "256", "-L", LABEL,
                    "-M", "/mnt", "-U", UUID, disk, "16M"], check=True)
    probes = " ".join("-p " + shlex.quote(f"{head.replace(':', ':g/')} {rest}")
                      for head, (rest, _) in CASES.items())
    with boot(kernel, disk=disk) as guest:
        guest.insmod("timetrace", events_per_cpu=65536)
        _, child, inode = guest.sh(
            f"ip link set lo up; tt record -o /tmp/t {probes} -e kmem:kmem_cache_alloc -- sh -c '"
            "mount -t ext4 /dev/vda /mnt && known_values /mnt/file && cat /proc/self/stat >&2'"
        ).split()
        major, minor = map(int, guest.sh("cat /sys/block/vda/dev").split(":"))
        hits = {}
        for message in read_file(guest, "/tmp/t").messages:
            hits.setdefault(message.split()[0], []).append(fields(message))
    return hits, dict(child=child, inode=inode, device=major << 20 | minor)


@pytest.mark.parametrize("head", CASES)
def test_a_value_is_what_its_type_says(recorded, head):
    hits, known = recorded
    wanted = {name: str(value).format(**known) for name, value in CASES[head][1].items()}
    assert wanted in [{name: hit.get(name) for name in wanted} for hit in hits[head[2:]]]


def test_only_the_failure_is_below_zero(recorded):
    assert [hit["ret"] for hit in recorded[0]["failed"]] == ["-EEXIST"]


def test_a_checksum_is_as_on_the_wire(recorded):
    hit = {name: int(value, 0) for name, value in recorded[0]["header"][0].items()}
    header = struct.pack(">BBHHHBBHII", hit["version"] << 4 | hit["ihl"], *(hit[name] for name in (
        "tos", "tot_len", "id", "frag_off", "ttl", "protocol", "check", "saddr", "daddr")))
    assert int.from_bytes(header, "big") % 0xffff == 0


def test_a_tracepoint_names_its_call_site(recorded):
    sites = {hit["call_site"] for hit in recorded[0]["kmem_cache_alloc"]}
    assert "sk_prot_alloc" in {site.partition(".")[0] for site in sites}
    assert not [site for site in sites if re.match(r"\d", site)]
