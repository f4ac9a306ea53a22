// SPDX-License-Identifier: GPL-2.0
/*
 * Causes of delay in the kernel, for test/causes/. Each file in debugfs's causes/ is a command:
 * write a number of ms to it. Parameters would not do, since their writers share a mutex.
 */
#include <linux/debugfs.h>
#include <linux/if_arp.h>
#include <linux/interrupt.h>
#include <linux/ip.h>
#include <linux/irq.h>
#include <linux/irq_work.h>
#include <linux/module.h>
#include <linux/netdevice.h>
#include <linux/udp.h>
#include <trace/events/power.h>

#include "lib/compat.h"

/* The tests look for these functions in call chains, so they keep their names and frames. */
#if __has_attribute(__noipa__)
#define __planted __attribute__((__noipa__, __optimize__("no-optimize-sibling-calls")))
#else
#define __planted noinline
#endif

/* The interrupt of a device that does not exist. */
struct line {
	const char *name;
	irq_handler_t handler, thread;
	unsigned long flags;
	int irq;
	struct hrtimer timer;
	struct irq_work work;
};

/* What the other host echoes, after as many ms as it says. */
struct datagram {
	struct iphdr ip;
	struct udphdr udp;
	u32 ms;
};

static DEFINE_MUTEX(mutex);
static DECLARE_RWSEM(rwsem);
static DECLARE_COMPLETION(held);
static DECLARE_COMPLETION(answered);
static unsigned int handler_ms, work_ms, idle_exit_ms;
static u32 worker;
static struct napi_struct napi;
static struct datagram echo;

static __always_inline void spin(unsigned int ms, bool yielding)
{
	u64 end = ktime_get_mono_fast_ns() + (u64)ms * NSEC_PER_MSEC;

	while (ktime_get_mono_fast_ns() < end) {
		/* An emulator is slow to read the clock. */
		for (int i = 0; i < 20000; i++)
			barrier();
		if (yielding)
			cond_resched();
	}
}

static __planted void long_call(unsigned int ms)
{
	spin(ms, true);
}

static __planted void hold_mutex(unsigned int ms)
{
	mutex_lock(&mutex);
	complete(&held);
	spin(ms, true);
	mutex_unlock(&mutex);
}

static __planted void hold_rwsem(unsigned int ms)
{
	down_write(&rwsem);
	complete(&held);
	spin(ms, true);
	up_write(&rwsem);
}

static void await_holder(unsigned int unused)
{
	wait_for_completion(&held);
}

static void take_mutex(unsigned int unused)
{
	mutex_lock(&mutex);
	mutex_unlock(&mutex);
}

static void take_rwsem(unsigned int unused)
{
	down_read(&rwsem);
	up_read(&rwsem);
}

static __planted void slow_work(struct work_struct *unused)
{
	worker = task_pid_nr(current);
	spin(work_ms, true);
}

static DECLARE_WORK(work, slow_work);

static void queue(unsigned int ms)
{
	work_ms = ms;
	schedule_work(&work);
}

static void flush(unsigned int unused)
{
	flush_work(&work);
}

static __planted void interrupts_off(unsigned int ms)
{
	local_irq_disable();
	spin(ms, false);
	local_irq_enable();
}

static __planted void preemption_off(unsigned int ms)
{
	preempt_disable();
	spin(ms, false);
	preempt_enable();
}

static void leave_idle(void *unused, unsigned int state, unsigned int cpu)
{
	if (state == PWR_EVENT_EXIT)
		spin(xchg(&idle_exit_ms, 0), false);
}

static void idle_exit(unsigned int ms)
{
	WRITE_ONCE(idle_exit_ms, ms);
}

static __planted irqreturn_t slow_handler(int irq, void *unused)
{
	spin(handler_ms, false);
	return IRQ_HANDLED;
}

static __planted void slow_tasklet(struct tasklet_struct *unused)
{
	spin(handler_ms, false);
}

static DECLARE_TASKLET(tasklet, slow_tasklet);

static irqreturn_t schedule_tasklet(int irq, void *unused)
{
	tasklet_schedule(&tasklet);
	return IRQ_HANDLED;
}

static irqreturn_t answer(int irq, void *unused)
{
	complete(&answered);
	return IRQ_HANDLED;
}

static irqreturn_t schedule_poll(int irq, void *unused)
{
	if (IS_ENABLED(CONFIG_INET))
		napi_schedule(&napi);
	return IRQ_HANDLED;
}

enum { HARD, SOFT, THREADED, GADGET, NIC };

static struct line lines[] = {
	[HARD] = { "hard", slow_handler, .flags = IRQF_NO_THREAD },
	[SOFT] = { "soft", schedule_tasklet },
	[THREADED] = { "threaded", NULL, slow_handler, IRQF_ONESHOT },
	[GADGET] = { "gadget", answer },
	[NIC] = { "nic", schedule_poll },
};

static void deliver(struct irq_work *irq_work)
{
	generic_handle_irq(container_of(irq_work, struct line, work)->irq);
}

/* The handler runs outside the timer's function, as a real device's would. */
static enum hrtimer_restart raise(struct hrtimer *timer)
{
	irq_work_queue(&container_of(timer, struct line, timer)->work);
	return HRTIMER_NORESTART;
}

static void raise_after(int line, unsigned int ms)
{
	hrtimer_start(&lines[line].timer, ms_to_ktime(ms), HRTIMER_MODE_REL_PINNED_HARD);
}

static void hard_irq(unsigned int ms)
{
	handler_ms = ms;
	raise_after(HARD, 1);
}

static void soft_irq(unsigned int ms)
{
	handler_ms = ms;
	raise_after(SOFT, 1);
}

static void threaded_irq(unsigned int ms)
{
	handler_ms = ms;
	raise_after(THREADED, 1);
}

static void ask_gadget(unsigned int ms)
{
	raise_after(GADGET, ms);
	wait_for_completion(&answered);
}

static netdev_tx_t transmit(struct sk_buff *skb, struct net_device *dev)
{
	if (skb->protocol == htons(ETH_P_IP) && !skb_copy_bits(skb, 0, &echo, sizeof(echo))) {
		/* The checksums stay right. */
		swap(echo.ip.saddr, echo.ip.daddr);
		swap(echo.udp.source, echo.udp.dest);
		raise_after(NIC, echo.ms);
	}
	consume_skb(skb);
	return NETDEV_TX_OK;
}

static int receive(struct napi_struct *unused, int budget)
{
	struct sk_buff *skb = napi_alloc_skb(&napi, sizeof(echo));

	if (skb) {
		skb_put_data(skb, &echo, sizeof(echo));
		skb->protocol = htons(ETH_P_IP);
		skb_reset_mac_header(skb);
		netif_receive_skb(skb);
	}
	napi_complete_done(&napi, 1);
	return 1;
}

static void set_up_nic(struct net_device *dev)
{
	static const struct net_device_ops ops = { .ndo_start_xmit = transmit };

	dev->netdev_ops = &ops;
	dev->type = ARPHRD_NONE;
	dev->flags = IFF_POINTOPOINT | IFF_NOARP;
	dev->mtu = ETH_MIN_MTU;		/* too small for IPv6, which would send packets of its own */
}

static const struct command {
	const char *name;
	void (*run)(unsigned int ms);
} commands[] = {
#define COMMAND(function) { #function, function }
	COMMAND(long_call), COMMAND(hold_mutex), COMMAND(hold_rwsem), COMMAND(await_holder),
	COMMAND(take_mutex), COMMAND(take_rwsem), COMMAND(queue), COMMAND(flush),
	COMMAND(interrupts_off), COMMAND(preemption_off), COMMAND(idle_exit), COMMAND(hard_irq),
	COMMAND(soft_irq), COMMAND(threaded_irq), COMMAND(ask_gadget),
};

static int run(void *data, u64 ms)
{
	const struct command *command = data;

	if (ms > MSEC_PER_SEC)
		return -ERANGE;
	command->run(ms);
	return 0;
}

DEFINE_DEBUGFS_ATTRIBUTE(command_fops, NULL, run, "%llu\n");

static int request_line(struct line *line)
{
	/* The first numbers are kept for legacy devices. */
	line->irq = irq_alloc_desc_from(64, NUMA_NO_NODE);
	if (line->irq < 0)
		return line->irq;
	irq_set_chip_and_handler(line->irq, &dummy_irq_chip, handle_simple_irq);
	irq_clear_status_flags(line->irq, IRQ_NOREQUEST);
	line->work = IRQ_WORK_INIT_HARD(deliver);
	hrtimer_setup(&line->timer, raise, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	return request_threaded_irq(line->irq, line->handler, line->thread, line->flags, line->name,
				    line);
}

static int add_nic(void)
{
	struct net_device *nic = alloc_netdev(0, "elsewhere", NET_NAME_PREDICTABLE, set_up_nic);

	if (!nic)
		return -ENOMEM;
	netif_napi_add(nic, &napi, receive);
	napi_enable(&napi);
	return register_netdev(nic);
}

/* The module stays until its guest ends. It has no exit, and a failure here fails the test. */
static int __init start(void)
{
	struct dentry *directory = debugfs_create_dir("causes", NULL);

	WARN_ON(IS_ENABLED(CONFIG_INET) && add_nic());
	for (int i = 0; i < ARRAY_SIZE(lines); i++)
		WARN_ON(request_line(&lines[i]));
	/* Ahead of any tracer's probe, so that the delay comes before the end of the idle state. */
	WARN_ON(register_trace_prio_cpu_idle(leave_idle, NULL, INT_MAX));

	debugfs_create_u32("worker", 0400, directory, &worker);
	for (int i = 0; i < ARRAY_SIZE(commands); i++)
		debugfs_create_file_unsafe(commands[i].name, 0200, directory, (void *)&commands[i],
					   &command_fops);
	return 0;
}

module_init(start);

MODULE_DESCRIPTION("Planted causes of delay");
MODULE_LICENSE("GPL");
