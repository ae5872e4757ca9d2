import type { NotebookPanel } from "@jupyterlab/notebook";
import { type Kernel, KernelMessage } from "@jupyterlab/services";

import { type Command, COMMAND_TARGET, readState, type State, STATE_TARGET } from "./protocol";

/** JupyterLab's comms have this from 4.4, but their interface does not say so. */
type SubshellComm = Kernel.IComm & { subshellStarted?: Promise<void> };

/** The kernel never sends on this comm, or it would move the comm from its subshell to the busy main one. */
async function openCommands(kernel: Kernel.IKernelConnection): Promise<Kernel.IComm> {
  const comm: SubshellComm = kernel.createComm(COMMAND_TARGET);
  if (kernel.supportsSubshells) {
    if (String(comm.commsOverSubshells) === "disabled") {
      Object.assign(comm, { commsOverSubshells: "perComm" });
    }
    await comm.subshellStarted;
  }
  await comm.open().done;
  return comm;
}

/** Bare messages, since createComm would start a subshell in every notebook that is opened. */
function requestState(kernel: Kernel.IKernelConnection): void {
  const envelope = { channel: "shell", session: kernel.clientId } as const;
  const content = { comm_id: `${kernel.clientId}-${Date.now()}`, target_name: STATE_TARGET, data: {} };
  kernel.sendShellMessage(KernelMessage.createMessage({ ...envelope, msgType: "comm_open", content }));
  kernel.sendShellMessage(KernelMessage.createMessage({ ...envelope, msgType: "comm_close", content }));
}

/** One notebook's line to Emberglass in its kernel. */
export class SparkLink {
  /** Null until the kernel has spoken, which one without Emberglass never does. */
  state: State | null = null;
  /** Why the last command failed. */
  problem: string | null = null;
  /** The kernel has said that it does not have Emberglass loaded. */
  absent = false;
  private asked = false;
  private commands: Promise<Kernel.IComm> | null = null;

  constructor(
    readonly notebook: NotebookPanel,
    private readonly onChange: () => void,
  ) {
    const session = notebook.sessionContext;
    session.iopubMessage.connect((_, message) => this.onMessage(message));
    session.kernelChanged.connect(() => {
      this.forget();
      this.askOnce();
    });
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
    this.commands ??= openCommands(kernel);
    await (await this.commands).send(command).done;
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
    const data = KernelMessage.isCommMsgMsg(message) ? message.content.data : null;
    if (data?.emberglass) {
      this.state = readState(data.emberglass);
      this.onChange();
    } else if (typeof data?.emberglassProblem === "string") {
      this.report(data.emberglassProblem);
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
        if (loaded && !this.state) {
          requestState(kernel);
        }
      })
      .catch(() => {
        // The kernel restarted or ended before it answered.
        this.asked = false;
      });
  }

  private forget(): void {
    this.state = this.commands = null;
    this.asked = this.absent = false;
    this.report(null);
  }

  private report(problem: string | null): void {
    this.problem = problem;
    this.onChange();
  }
}
