import { Chart } from "./Chart";
import { Drawing } from "./Drawing";
import { Grid } from "./Grid";
import { useLineAttributes } from "./lines";
import { Meter, Prose } from "./parts";
import { Replay } from "./Replay";
import type { Block, BlockOf, View } from "./scene";
import { Sheet } from "./Sheet";

/** `views` are those of the same page, which a replay draws on. */
export function Blocks({ blocks, views }: { blocks: Block[]; views: View[] }) {
  return <>{blocks.map((block) => paintBlock(block, views))}</>;
}

function paintBlock(block: Block, views: View[]) {
  switch (block.kind) {
    case "drawing":
      return <Drawing drawing={block} />;
    case "grid":
      return <Grid grid={block} />;
    case "replay":
      return <Replay replay={block} views={views} />;
    case "table":
      return <Table table={block} />;
    case "sheet":
      return <Sheet sheet={block} />;
    case "chart":
      return <Chart views={views} />;
    case "advice":
      return <Advice advice={block} />;
    case "note":
    case "heading":
      return (
        <p class={`eg-${block.kind}`} data-tone={block.tone}>
          <Prose text={block.text} />
        </p>
      );
    case "columns":
      return (
        <div class="eg-columns">
          {block.columns.map((column) => (
            <div>
              <p class="eg-column-title">{column.title}</p>
              <Blocks blocks={column.blocks} views={views} />
            </div>
          ))}
        </div>
      );
  }
}

function Table({ table }: { table: BlockOf<"table"> }) {
  return (
    <div class="eg-scroll">
      <table class="eg-table">
        <thead>
          <tr>
            {table.head.map((title) => (
              <th scope="col">{title}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {table.rows.map((row) => (
            <tr>
              {row.map((cell) => (
                <td data-metered={cell.share !== undefined || undefined}>
                  <span>{cell.mono ? <code>{cell.text}</code> : cell.text}</span>
                  {cell.share !== undefined && <Meter share={cell.share} />}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function Advice({ advice }: { advice: BlockOf<"advice"> }) {
  return (
    <article class="eg-advice" {...useLineAttributes(advice.line)}>
      <p class="eg-heading">
        <Prose text={advice.title} />
      </p>
      {advice.code && (
        <p class="eg-source">
          <span>{advice.where}</span> <code>{advice.code}</code>
        </p>
      )}
      <p>
        <Prose text={advice.detail} />
      </p>
      <p>
        <b>Fix:</b> <Prose text={advice.fix} />
      </p>
    </article>
  );
}
