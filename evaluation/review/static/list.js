// The filters, the list of what they match, and the progress bar.

import { get } from "./api.js";
import { byId, el, fill, number } from "./dom.js";

const SIGNS = { accept: "✓", fix: "✎", drop: "✕", dispute: "?", stale: "↻" };

export class List {
  mode = "rows";
  items = [];
  total = 0;
  current = null;
  #exhausted = false;

  constructor(onPick) {
    this.onPick = onPick;
  }

  get query() {
    return Object.fromEntries([...new FormData(byId("filters"))].filter(([, value]) => value));
  }

  async reload() {
    const page = await get(this.mode, this.query);
    Object.assign(this, { items: [], current: null, total: page.total });
    fill(byId("list")).scrollTop = 0;
    this.#add(page);
  }

  /** Paged by position, so that rows which leave the filter during a review shift nothing. */
  async more() {
    if (this.#exhausted) return;
    this.#add(await get(this.mode, { ...this.query, after: this.items.at(-1).at }));
  }

  async neighbour(step) {
    const index = this.items.indexOf(this.current) + step;
    if (index >= this.items.length) await this.more();
    return this.items[index];
  }

  select(item) {
    this.current?.node.removeAttribute("aria-current");
    this.current = item ?? null;
    item?.node.setAttribute("aria-current", "true");
    item?.node.scrollIntoView({ block: "nearest" });
  }

  async retag(id, tags) {
    const item = this.items.find((it) => it.id === id);
    if (item) this.#draw(Object.assign(item, { tags }));
    this.#count(await get("rows", { ...this.query, limit: 0 }));
  }

  #add(page) {
    for (const item of page.rows) {
      item.node = byId("list").appendChild(el("li", { onclick: () => this.onPick(item) }));
      this.#draw(item);
    }
    this.items.push(...page.rows);
    this.#exhausted = page.rows.length === 0;
    this.#count(page);
  }

  #draw(item) {
    const tag = item.tags?.find((it) => it in SIGNS);
    const byModel = item.tags?.includes("by_model");
    const title = byModel ? `${tag}, by a model` : tag;
    const dots = [...new Set(item.kinds)].map((kind) => el("i", { className: `dot ${kind}` }));
    fill(
      item.node,
      el(
        "div",
        el("code.soft.grow", { title: item.id }, item.id),
        item.reason && el("span.chip", item.reason),
        dots,
        tag && el(`b.sign.${tag}${byModel ? ".by-model" : ""}`, { title }, SIGNS[tag]),
      ),
      el("p", item.preview),
    );
  }

  #count({ total, progress }) {
    byId("total").value = `${number(total)} ${total === 1 ? "match" : "matches"}`;
    if (!progress) return;
    const { rows, settled, by_person: byPeople, dispute } = progress;
    Object.assign(byId("progress"), { max: rows || 1, value: settled });
    const share = settled > byPeople ? `, ${number(byPeople)} by people` : "";
    byId("progress-text").textContent = `${number(settled)} of ${number(rows)} reviewed${share}`;
    Object.assign(byId("disputes"), { hidden: !dispute, textContent: `${number(dispute)} disputed` });
  }
}
