import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";

import { partitionColour } from "../card/partitions";
import { count } from "../card/wording";
import type { SparkLink } from "./link";
import {
  type CachedFrame,
  type CachedRDD,
  type Command,
  type Job,
  runningJobs,
  type State,
  type Worker,
} from "./protocol";

const MARKS = { running: "", succeeded: "✓", failed: "✕", cancelled: "■" };

/** The side panel, for the notebook in front. */
export function Panel({ link }: { link: SparkLink | null }) {
  return (
    <div class="eg-panel-body">
      <header>
        <h2>Spark</h2>
        {link && <span class="eg-panel-notebook">{link.notebook.title.label}</span>}
      </header>
      {link?.problem && (
        <p class="eg-panel-problem" role="alert">
          {link.problem}
        </p>
      )}
      {!link ? (
        <p class="eg-panel-empty">Open a notebook to see its workers, cache and jobs.</p>
      ) : !link.state && !link.absent ? (
        <p class="eg-panel-empty">Waiting for this notebook's kernel.</p>
      ) : !link.state ? (
        <p class="eg-panel-empty">
          Emberglass is not loaded in this notebook's kernel. Run <code>%load_ext emberglass</code> in a cell.
        </p>
      ) : (
        <Session key={link.notebook.id} link={link} state={link.state} />
      )}
    </div>
  );
}

function Session({ link, state }: { link: SparkLink; state: State }) {
  const { context } = state;
  const running = runningJobs(state);
  const history = (
    <Section title="Jobs and queries" empty="None yet. An action, such as count(), starts one.">
      {state.jobs.map((job) => (
        <JobRow key={`${job.kind} ${job.id}`} link={link} job={job} />
      ))}
    </Section>
  );
  if (!context) {
    return (
      <>
        <p class="eg-panel-empty">
          Spark is not running. It starts when a cell uses <code>sc</code> or <code>spark</code>.
        </p>
        {state.jobs.length > 0 && history}
      </>
    );
  }
  const mustWait = running.length > 0 && !link.answersWhileBusy;
  // In local mode, real Spark's one executor is the driver itself.
  const killable = context.engine === "embedded" || !context.master.startsWith("local");
  return (
    <>
      <p class="eg-panel-context">
        {context.engine === "embedded" ? "Embedded engine" : `Apache Spark ${context.version}`} ·{" "}
        <code>{context.master}</code>
      </p>
      <Activity link={link} running={running} />
      <Section title="Workers" empty="Starting…">
        {state.workers.map((worker) => (
          <WorkerRow key={worker.id} worker={worker}>
            {killable && (
              <Action
                link={link}
                command={{ name: "kill", worker: worker.id }}
                label={`Kill worker ${worker.id}`}
                hint="Its tasks, cached partitions and shuffle output are lost, and Spark rebuilds them"
                mustWait={mustWait}
              >
                Kill
              </Action>
            )}
          </WorkerRow>
        ))}
      </Section>
      <Section title="Cached RDDs" empty="None. Call cache() on an RDD, then run an action.">
        {state.cached.map((rdd) => (
          <CachedRow key={rdd.id} rdd={rdd}>
            <Action
              link={link}
              command={{ name: "unpersist", rdd: rdd.id }}
              label={`Unpersist ${rdd.name}`}
              hint="Drop it from the cache, as unpersist() does"
              mustWait={mustWait}
            >
              Unpersist
            </Action>
          </CachedRow>
        ))}
      </Section>
      {state.frames.length > 0 && (
        <Section title="Cached DataFrames">
          {state.frames.map((frame) => (
            <FrameRow key={frame.id} frame={frame}>
              <Action
                link={link}
                command={{ name: "unpersist", frame: frame.id }}
                label={`Unpersist ${frame.name}`}
                hint="Drop it from the cache, as unpersist() does"
                mustWait={mustWait}
              >
                Unpersist
              </Action>
            </FrameRow>
          ))}
        </Section>
      )}
      {history}
    </>
  );
}

/** It keeps its height when idle, so that no button moves under the pointer as jobs come and go. */
function Activity({ link, running }: { link: SparkLink; running: Job[] }) {
  if (!running.length) {
    return <div class="eg-panel-activity eg-panel-detail">Nothing is running.</div>;
  }
  const jobs = running.flatMap((job) => job.tasks ?? []);
  const queries = running.length - jobs.length;
  const sum = (part: "done" | "planned") => jobs.reduce((total, tasks) => total + tasks[part], 0);
  const several = [jobs.length && count(jobs.length, "job"), queries && count(queries, "query", "queries")];
  return (
    <div class="eg-panel-activity" data-running>
      <div class="eg-panel-grow">
        <div class="eg-panel-name">
          {running.length > 1 ? several.filter(Boolean).join(" and ") : running[0].title}
        </div>
        {jobs.length > 0 && (
          <progress value={sum("done")} max={sum("planned") || 1} aria-label="Tasks done" />
        )}
        <div class="eg-panel-detail">
          {jobs.length
            ? `${sum("done").toLocaleString("en")} of ${count(sum("planned"), "task")}`
            : "A DataFrame query is running."}
        </div>
      </div>
      <Action
        link={link}
        command={{ name: "cancel" }}
        label="Cancel what is running"
        hint="The cache is kept"
      >
        Cancel
      </Action>
    </div>
  );
}

function Section({
  title,
  empty,
  children,
}: {
  title: string;
  empty?: string;
  children: ComponentChildren[];
}) {
  return (
    <section aria-label={title}>
      <h3>{title}</h3>
      {children.length ? <ul>{children}</ul> : <p class="eg-panel-detail">{empty}</p>}
    </section>
  );
}

function WorkerRow({ worker, children }: { worker: Worker; children: ComponentChildren }) {
  const busy = worker.partitions.length > 0;
  return (
    <li class="eg-panel-row" data-worker={worker.id}>
      <span class="eg-panel-mark" data-status={busy ? "running" : "idle"} />
      <div class="eg-panel-grow">
        <div class="eg-panel-name" title={worker.pid ? `Process ${worker.pid}` : undefined}>
          Worker {worker.id}
        </div>
        <div class="eg-panel-detail eg-panel-line">
          {busy ? "on partition" : worker.cached ? `idle · ${worker.cached} cached` : "idle"}
          {worker.partitions.map((partition) => (
            <span
              key={partition}
              class="eg-panel-partition"
              style={{ "--eg-colour": partitionColour(partition) }}
            >
              {partition}
            </span>
          ))}
        </div>
      </div>
      {children}
    </li>
  );
}

function CachedRow({ rdd, children }: { rdd: CachedRDD; children: ComponentChildren }) {
  const sizes = [rdd.memory && `${rdd.memory} in memory`, rdd.disk && `${rdd.disk} on disk`];
  return (
    <li class="eg-panel-row">
      <div class="eg-panel-grow">
        <div class="eg-panel-name" title={rdd.level ?? undefined}>
          <code>{rdd.name}</code>
        </div>
        <div class="eg-panel-detail">
          {rdd.partitions === null
            ? count(rdd.held, "partition")
            : `${rdd.held.toLocaleString("en")} of ${count(rdd.partitions, "partition")}`}
        </div>
        <div class="eg-panel-detail">{sizes.filter(Boolean).join(", ")}</div>
      </div>
      {children}
    </li>
  );
}

function FrameRow({ frame, children }: { frame: CachedFrame; children: ComponentChildren }) {
  return (
    <li class="eg-panel-row">
      <div class="eg-panel-grow">
        <div class="eg-panel-name" title={frame.level}>
          <code>{frame.name}</code>
        </div>
        <div class="eg-panel-detail">
          {count(frame.rows, "row")} in {count(frame.partitions, "partition")}
        </div>
        <div class="eg-panel-detail">{frame.size}</div>
      </div>
      {children}
    </li>
  );
}

function JobRow({ link, job }: { link: SparkLink; job: Job }) {
  const cellId = job.cell?.id;
  const facts = [
    `${job.kind} ${job.id}`,
    job.cell && `cell ${job.cell.number}`,
    job.tasks && count(job.tasks.planned, "task"),
  ];
  const ending = job.status === "succeeded" ? job.duration : job.status;
  return (
    <li>
      <button
        class="eg-panel-row eg-panel-job"
        data-status={job.status}
        disabled={!cellId}
        title={cellId ? "Go to the cell" : undefined}
        onClick={() => cellId && link.showCell(cellId)}
      >
        <span class="eg-panel-mark" data-status={job.status} aria-hidden="true">
          {MARKS[job.status]}
        </span>
        <span class="eg-panel-grow">
          <span class="eg-panel-name">
            <code>{job.title}</code>
          </span>
          <span class="eg-panel-detail">{facts.filter(Boolean).join(" · ")}</span>
        </span>
        <span class="eg-panel-detail">{ending}</span>
      </button>
    </li>
  );
}

interface ActionProps {
  link: SparkLink;
  command: Command;
  label: string;
  hint: string;
  mustWait?: boolean;
  children: ComponentChildren;
}

function Action({ link, command, label, hint, mustWait, children }: ActionProps) {
  const [sending, setSending] = useState(false);
  const send = () => {
    setSending(true);
    // A restart ends the command without an answer.
    link
      .send(command)
      .catch(console.warn)
      .finally(() => setSending(false));
  };
  return (
    <button
      class="eg-panel-action"
      aria-label={label}
      title={mustWait ? "While a cell runs, this needs ipykernel 7 and JupyterLab 4.4" : hint}
      disabled={sending || mustWait}
      onClick={send}
    >
      {children}
    </button>
  );
}
