// SPDX-License-Identifier: GPL-2.0
// Print what Chrome's importer makes of a JSON trace: each track's tree of slices, and the flows.
import fs from 'node:fs';
import '@paulirish/trace_engine/analyze-trace.mjs';	// supplies what a browser would
import * as Trace from '@paulirish/trace_engine/models/trace/trace.js';

const model = Trace.TraceModel.Model.createWithAllHandlers();
await model.parse(JSON.parse(fs.readFileSync(0)).traceEvents);
const data = model.parsedTrace().data;

const slices = nodes => [...nodes].filter(node => node.entry.ph === 'X')
	.map(node => [node.entry.name, node.entry.dur, ...slices(node.children)]);
console.log(JSON.stringify({
	tracks: Object.fromEntries(Trace.Handlers.Threads.threadsInTrace(data)
		.map(thread => [thread.name, slices(thread.tree.roots)])),
	flows: data.Flows.flows.map(flow => flow.map(event => [event.name, event.ts])),
}));
