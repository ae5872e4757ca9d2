import type { NotebookPanel } from "@jupyterlab/notebook";
import { type Kernel, KernelMessage } from "@jupyterlab/services";

import { type Command, COMMAND_TARGET, readState, type State, STATE_TARGET } from "./protocol";

/** JupyterLab's comms have this from 4.4, but their interface does not say so. */
type SubshellComm = Kernel.IComm & { subshellStarted?: Promise<void> };

/** One notebook's line to Emberglass in its kernel. */
export class SparkLink {
  /** Null until the kernel has spoken, which one without Emberglass never does. */
  state: State | null = null;
  /** Why the last command failed. */
  problem: string | null = null;
  /** The kernel has said that it does not have Emberglass loaded. */
  absent = false;
  private asked = false;

  constructor(
    readonly notebook: NotebookPanel,
    private readonly onChange: () => void,
  ) {
    const session = notebook.sessionContext;
    session.iopubMessage.connect((_, message) => this.onMessage(message));
    session.kernelChanged.connect(() => this.forget());
    session.statusChanged.connect((_, status) => {
      if (status === "restarting" || status === "autorestarting" || status === "dead") {
        this.forget();
      } else if (status === "idle" || status === "busy") {
        this.askOnce();
      }
    });
  }

  /** Without subshells (ipykernel 6) a command waits for the running cell. */
  get answersWhileBusy(): boolean {
    return this.kernel?.supportsSubshells ?? false;
  }

  async send(command: Command): Promise<void> {
    const kernel = this.kernel;
    if (!kernel) {
      return;
    }
    if (command.name === "cancel" && !this.answersWhileBusy) {
      return kernel.interrupt();
    }
    this.report(null);
    const comm = kernel.createComm(COMMAND_TARGET);
    // The kernel closes the comm when it is done, which ends the subshell too.
    comm.onClose = ({ content: { data } }) => this.report(typeof data.error === "string" ? data.error : null);
    if (this.answersWhileBusy) {
      if (String(comm.commsOverSubshells) === "disabled") {
        Object.assign(comm, { commsOverSubshells: "perComm" });
      }
      await (comm as SubshellComm).subshellStarted;
    }
    await comm.open(command).done;
  }

  showCell(id: string): void {
    const { content } = this.notebook;
    const index = content.widgets.findIndex((cell) => cell.model.id === id);
    this.report(index < 0 ? "That job's cell is no longer in this notebook." : null);
    if (index >= 0) {
      content.deselectAll();
      content.activeCellIndex = index;
      void content.scrollToItem(index, "center");
    }
  }

  private get kernel(): Kernel.IKernelConnection | null {
    return this.notebook.sessionContext.session?.kernel ?? null;
  }

  private onMessage(message: KernelMessage.IMessage): void {
    if (KernelMessage.isCommMsgMsg(message) && message.content.data?.emberglass) {
      this.state = readState(message.content.data.emberglass);
      this.onChange();
    }
  }

  /** The kernel only reports changes, so a page that joins later asks. Any kernel may be asked for its comms. */
  private askOnce(): void {
    const kernel = this.kernel;
    if (this.asked || !kernel) {
      return;
    }
    this.asked = true;
    kernel
      .requestCommInfo({ target_name: STATE_TARGET })
      .then(({ content }) => {
        const comms = content.status === "ok" ? Object.values(content.comms) : [];
        const loaded = comms.some((comm) => comm.target_name === STATE_TARGET);
        this.absent = !loaded;
        this.onChange();
        return loaded && !this.state ? this.send({ name: "refresh" }) : undefined;
      })
      .catch(() => {
        // The kernel restarted or ended before it answered.
        this.asked = false;
      });
  }

  private forget(): void {
    this.state = null;
    this.asked = this.absent = false;
    this.report(null);
  }

  private report(problem: string | null): void {
    this.problem = problem;
    this.onChange();
  }
}
