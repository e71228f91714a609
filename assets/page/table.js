// A sortable table that makes only the rows in view, so that its length costs nothing.

import { element } from "./reports.js";

const ROW_PX = 28;
const SPARE_ROWS = 6;
const naturally = new Intl.Collator("en", { numeric: true }).compare;

export class Table {
  /** The rows that pass the filter, in the order shown. */
  listed = [];
  #rows;
  #sorted;
  #keeps = () => true;
  #order = null;
  #current = null;
  #columns;
  #head = element("div", { className: "head", role: "row" });
  #port = element("div", { className: "port" });
  #body = element("div", { role: "rowgroup" });

  /** A column has a `key`, a `label` and a `width`; for numbers `digits`, and for an outcome `failed`. */
  constructor(root, columns, rows, onOpen) {
    this.#columns = columns;
    this.#rows = this.#sorted = rows;
    Object.assign(root, { className: "table", role: "table" });
    root.style.setProperty("--columns", columns.map((column) => column.width).join(" "));
    for (const column of columns) {
      const heading = element("button", { role: "columnheader", textContent: column.label, title: column.title ?? "" });
      heading.classList.toggle("number", "digits" in column);
      heading.onclick = () => this.#sortBy(column, heading);
      this.#head.append(heading);
    }
    this.#port.append(this.#body);
    root.append(this.#head, this.#port);
    this.#port.onscroll = () => this.paint();
    this.#body.onclick = ({ target }) => {
      const line = target.closest("[role=row]");
      if (line) onOpen(line.row);
    };
    new ResizeObserver(() => this.#reveal()).observe(this.#port);
  }

  filter(keeps = this.#keeps) {
    this.#keeps = keeps;
    this.listed = this.#sorted.filter(keeps);
    this.#body.style.height = `${this.listed.length * ROW_PX}px`;
    this.#port.scrollTop = 0;
    this.paint();
  }

  /** Marks a row as the one that is open. */
  select(row) {
    this.#current = row;
    this.#reveal();
  }

  paint() {
    const first = Math.max(Math.floor(this.#port.scrollTop / ROW_PX) - SPARE_ROWS, 0);
    const count = Math.ceil(this.#port.clientHeight / ROW_PX) + 2 * SPARE_ROWS;
    this.#body.style.paddingTop = `${first * ROW_PX}px`;
    const focused = document.activeElement?.row;
    const lines = this.listed.slice(first, first + count).map((row) => this.#line(row));
    this.#body.replaceChildren(...lines);
    lines.find((line) => line.row === focused)?.focus({ preventScroll: true });
  }

  #reveal() {
    const top = this.listed.indexOf(this.#current) * ROW_PX;
    const port = this.#port;
    if (top >= 0) port.scrollTop = Math.min(top, Math.max(port.scrollTop, top + ROW_PX - port.clientHeight));
    this.paint();
  }

  #line(row) {
    const line = element("button", { role: "row", row, ariaCurrent: row === this.#current });
    for (const { key, digits, failed } of this.#columns) {
      const text = digits === undefined ? row[key] : (row[key]?.toFixed(digits) ?? "–");
      const cell = element("span", { role: "cell", textContent: text, title: text });
      if (digits !== undefined) cell.className = "number";
      if (failed) Object.assign(cell, { className: "verdict" }).dataset.failed = row[failed];
      line.append(cell);
    }
    return line;
  }

  /** Up, then down, then back to the first order. Cells without a value come last either way. */
  #sortBy({ key, digits }, heading) {
    const sign = this.#order?.key !== key ? 1 : this.#order.sign === 1 ? -1 : 0;
    this.#order = sign ? { key, sign } : null;
    for (const each of this.#head.children) each.ariaSort = null;
    heading.ariaSort = { 1: "ascending", [-1]: "descending" }[sign] ?? null;
    const blank = (row) => (row[key] ?? "") === "";
    const compare = digits === undefined ? naturally : (a, b) => a - b;
    const order = (a, b) => (blank(a) || blank(b) ? blank(a) - blank(b) : sign * compare(a[key], b[key]));
    this.#sorted = sign ? this.#rows.toSorted(order) : this.#rows;
    this.filter();
  }
}
