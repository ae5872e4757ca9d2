import { count } from "../card/wording";
import { emberglassIcon } from "./icon";
import { runningJobs, type State } from "./protocol";

function summary(state: State): string {
  const [job] = runningJobs(state);
  if (job?.tasks) {
    return `${job.title} ${job.tasks.done.toLocaleString("en")} of ${count(job.tasks.planned, "task")}`;
  }
  if (job) {
    return "running a query";
  }
  if (!state.context) {
    return "not running";
  }
  const cached = state.cached.length ? `, ${count(state.cached.length, "cached RDD")}` : "";
  const frames = state.frames.length ? `, ${count(state.frames.length, "cached DataFrame")}` : "";
  return count(state.workers.length, "worker") + cached + frames;
}

function drawIcon(container: HTMLElement | null): void {
  if (container) {
    emberglassIcon.element({ container });
  }
}

/** The status bar item, which opens the side panel. */
export function Status({ state, open }: { state: State; open: () => void }) {
  return (
    <button class="eg-statusbar" title="Show the Spark panel" onClick={open}>
      <span class="eg-statusbar-icon" ref={drawIcon} />
      Spark: {summary(state)}
    </button>
  );
}
