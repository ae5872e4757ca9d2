/** What the side panel and the kernel say to each other; kernel_ext/emberglass/notebook/panel.py is the other half. */
import * as v from "valibot";

export const STATE_TARGET = "emberglass.state";
export const COMMAND_TARGET = "emberglass.command";

const text = v.nullable(v.string());

const Worker = v.object({
  id: v.string(),
  pid: v.nullable(v.number()),
  /** Those that its tasks are computing now. */
  partitions: v.array(v.number()),
  cached: text,
});

const CachedRDD = v.object({
  id: v.number(),
  name: v.string(),
  level: text,
  held: v.number(),
  partitions: v.nullable(v.number()),
  memory: text,
  disk: text,
});

const CachedFrame = v.object({
  id: v.number(),
  name: v.string(),
  level: v.string(),
  partitions: v.number(),
  rows: v.number(),
  size: v.string(),
});

/** The embedded engine runs a DataFrame query without a job, and so without tasks. */
const Job = v.object({
  kind: v.picklist(["job", "query"]),
  id: v.number(),
  title: v.string(),
  status: v.picklist(["running", "succeeded", "failed", "cancelled"]),
  duration: text,
  tasks: v.nullable(v.object({ done: v.number(), planned: v.number() })),
  cell: v.nullable(v.object({ number: v.number(), id: text })),
});

const State = v.object({
  protocol: v.literal(2),
  context: v.nullable(v.object({ engine: v.string(), master: v.string(), version: v.string() })),
  workers: v.array(Worker),
  cached: v.array(CachedRDD),
  frames: v.array(CachedFrame),
  /** The latest first. */
  jobs: v.array(Job),
});

export type Worker = v.InferOutput<typeof Worker>;
export type CachedRDD = v.InferOutput<typeof CachedRDD>;
export type CachedFrame = v.InferOutput<typeof CachedFrame>;
export type Job = v.InferOutput<typeof Job>;
export type State = v.InferOutput<typeof State>;

export type Command =
  | { name: "cancel" }
  | { name: "kill"; worker: string }
  | { name: "unpersist"; rdd: number }
  | { name: "unpersist"; frame: number };

export function readState(data: unknown): State | null {
  const result = v.safeParse(State, data);
  return result.success ? result.output : null;
}

export function runningJobs(state: State): Job[] {
  return state.jobs.filter((job) => job.status === "running");
}
