import { useEffect, useMemo, useState } from "preact/hooks";

import { Blocks } from "./Blocks";
import { useLinks } from "./lines";
import { Icon, moveByKey, Prose } from "./parts";
import { DAMAGED, readViews, type Scene, type View } from "./scene";
import { count } from "./wording";

// Views with other names come first, in the order that the card gives them.
const TAB_ORDER = ["partitions", "dag", "shuffle", "cache", "timeline", "replay", "jobs", "hints"];
const STATUS_WORDS = {
  running: "running",
  failed: "failed",
  cancelled: "cancelled",
  succeeded: "",
  plan: "",
};

/** The notebook would take these keys to edit the cell or to scroll. */
function keepPlainKeys(event: KeyboardEvent) {
  const plain = !event.shiftKey && !event.ctrlKey && !event.altKey && !event.metaKey;
  if (plain && /^(Enter| |Arrow.*|Home|End)$/.test(event.key)) event.stopPropagation();
}

export function Card({ scene }: { scene: Scene }) {
  const [toggled, setToggled] = useState<boolean | null>(null);
  const [tab, setTab] = useState<string | null>(null);
  const [page, setPage] = useState<string | null>(null);
  const open = (toggled ?? scene.expanded) && scene.pages.length > 0;
  const word = STATUS_WORDS[scene.status];
  const showHints = () => {
    setToggled(true);
    setTab("hints");
  };
  return (
    <section class="eg-card" data-status={scene.status} aria-label="Spark card" onKeyDown={keepPlainKeys}>
      <header class="eg-header">
        <button class="eg-summary" aria-expanded={open} onClick={() => setToggled(!open)}>
          {scene.pages.length > 0 && <Icon name="chevron" />}
          <span class="eg-status">
            <Icon name={scene.status} />
          </span>
          <span class="eg-title">{scene.title}</span> {word && <span class="eg-status">{word} </span>}
          <span class="eg-facts">{scene.facts.join(" · ")}</span>
        </button>
        {scene.hints > 0 && (
          <button class="eg-hint-count" onClick={showHints}>
            {count(scene.hints, "hint")}
          </button>
        )}
        {scene.progress !== null && <progress aria-label="Tasks finished" value={scene.progress} />}
      </header>
      {open && <Body scene={scene} tab={tab ?? scene.view} page={page} onTab={setTab} onPage={setPage} />}
    </section>
  );
}

interface BodyProps {
  scene: Scene;
  tab: string | null;
  page: string | null;
  onTab(id: string): void;
  onPage(id: string): void;
}

function Body({ scene, tab, page: chosen, onTab, onPage }: BodyProps) {
  const find = (id: string | null) => scene.pages.find((each) => each.id === id);
  const page = find(chosen) ?? find(scene.page) ?? scene.pages[0];
  const own = useMemo(() => readViews(page.views), [page.views]);
  const shared = useMemo(() => readViews(scene.shared), [scene.shared]);
  const views = [...(own ?? []), ...(shared ?? [])];
  const first = views.at(0);
  views.sort((a, b) => TAB_ORDER.indexOf(a.id) - TAB_ORDER.indexOf(b.id));
  const view = views.find((each) => each.id === tab) ?? first;

  // What was pointed at may vanish with its view, and then never hears that the pointer left.
  const { point } = useLinks();
  useEffect(() => () => point(undefined), [view?.id]);

  if (!own || !shared || !view) return <p class="eg-problem">{DAMAGED}</p>;
  const ofOneJob = own.includes(view);
  return (
    <>
      {views.length > 1 && <Tabs views={views} current={view} onTab={onTab} />}
      <div class="eg-view" role="tabpanel" aria-label={view.title} data-view={view.id}>
        {ofOneJob && scene.pages.length > 1 && (
          <div class="eg-pages" role="group" aria-label="Job">
            {scene.pages.map((each) => (
              <button key={each.id} aria-pressed={each === page} onClick={() => onPage(each.id)}>
                {each.status === "failed" && <Icon name="failed" />}
                <code>{each.label}</code> <span>{each.note}</span>
              </button>
            ))}
          </div>
        )}
        <Blocks key={`${view.id} ${ofOneJob && page.id}`} blocks={view.blocks} views={own} />
        <p class="eg-caption">
          <Prose text={view.caption} />
        </p>
      </div>
    </>
  );
}

function Tabs({ views, current, onTab }: { views: View[]; current: View; onTab(id: string): void }) {
  const onKeyDown = (event: KeyboardEvent) => {
    const index = moveByKey(event, views.indexOf(current), views.length);
    if (index === null) return;
    onTab(views[index].id);
    (event.currentTarget as HTMLElement).querySelectorAll("button")[index].focus();
  };
  return (
    <div class="eg-tabs" role="tablist" aria-label="Views" onKeyDown={onKeyDown}>
      {views.map((view) => (
        <button
          key={view.id}
          role="tab"
          aria-selected={view === current}
          tabIndex={view === current ? 0 : -1}
          onClick={() => onTab(view.id)}
        >
          {view.title}
          {view.badge && <span class="eg-badge">{view.badge}</span>}
        </button>
      ))}
    </div>
  );
}
