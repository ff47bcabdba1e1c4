
// The slides in Typst. This follows the built-in page.typ, and looks like theme.tex.
#let accent = rgb(13, 51, 128)
#let (line-width, body-height) = (140mm, 184pt)
#let section = state("section", [])

// Nothing overflows: what is too wide is shrunk, and then a slide that is too tall.
#let shrunk(body, width, height, inner: auto) = context {
  let set-out = box(width: inner, body)
  let size = measure(set-out)
  let factor = calc.min(width / calc.max(size.width, width), height / calc.max(size.height, height))
  if factor < 1 { box(scale(factor * 100%, reflow: true, box(width: size.width, height: size.height, body))) } else { set-out }
}
// Text of more than so many lines gets longer and smaller ones.
#let fitted(body, height, lines) = context {
  shrunk(body, line-width, height, inner: calc.max(line-width, measure(body).width / lines))
}

#set page(
  width: 160mm, height: 90mm, margin: (x: 10mm, top: 11pt, bottom: 20pt), numbering: none, footer-descent: 5pt,
  footer: context if here().page() > 1 {
    set text(size: 8pt, fill: luma(45%))
    show regex("^\d+\u{2002}\s*"): none
    shrunk(section.get(), 360pt, 12pt) + h(1fr) + counter(page).display()
  },
)
#set text(hyphenate: false)
#show math.equation: set block(spacing: 0.9em)
#set par(justify: false, spacing: 1.2em)
#set list(marker: text(fill: accent)[•], spacing: 1.1em, indent: 0.4em)
#set enum(numbering: number => text(fill: accent)[#number.], spacing: 1.1em)
#show heading: it => if it.level == 1 { section.update(it.body) } else if it.level > 3 { block(strong(it.body)) }
#show raw: set text(size: 9pt)
#show regex("[^\s\u{200b}]{36,}"): it => it.text.clusters().chunks(12).map(array.join).join("\u{200b}")
// Lines are ragged, so a formula can move to the next one whole.
#show math.equation.where(block: false): it => context {
  let (width, room) = (measure(it).width, line-width - 40pt)
  if width > room { box(scale(room / width * 100%, reflow: true, box(width: width, it))) } else if width < room / 2.5 { box(it) } else { it }
}
#let widest-formula(body) = {
  if body.func() == math.equation { measure(body).width }
  else if body.has("children") { calc.max(0pt, ..body.children.map(widest-formula)) }
  else if body.has("body") { widest-formula(body.body) }
  else if body.has("child") { widest-formula(body.child) }
  else { 0pt }
}
// Text wraps, but a column keeps its formulas whole.
#show table: it => if it.columns.first() != auto { it } else { context {
  if measure(it).width <= line-width { return it }
  let cells = it.children.map(child => child.at("children", default: child)).flatten().filter(child => child.has("body"))
  let rows = cells.map(cell => (cell.body,) + ([],) * (cell.at("colspan", default: 1) - 1)).flatten().chunks(it.columns.len())
  let sizes = range(it.columns.len()).map(x => {
    let column = rows.map(row => row.at(x, default: []))
    let wanted = calc.max(0pt, ..column.map(body => measure(body).width))
    (wanted + 13pt, calc.min(wanted, calc.max(90pt, ..column.map(widest-formula))) + 13pt)
  })
  let (wanted, needed) = (0, 1).map(place => sizes.map(size => size.at(place)).sum())
  let share = calc.clamp((line-width - needed) / calc.max(wanted - needed, 1pt), 0, 1)
  let columns = sizes.map(((wanted, needed)) => needed + share * (wanted - needed))
  shrunk(table(columns: columns, ..it.children), line-width, 1000pt, inner: columns.sum())
} }

#let title-block(title, ..lines) = align(horizon, {
  block(fitted(text(size: 20.7pt, weight: "bold", fill: accent, title), 110pt, 4))
  block(above: 14pt, below: 14pt, line(length: 100%, stroke: 0.8pt + accent))
  block(fitted(text(size: 12pt, lines.pos().join(parbreak())), 60pt, 4))
})
#let slide(title, body) = {
  pagebreak(weak: true)
  set par(leading: 0.6em)
  block(height: 32pt, spacing: 0pt, align(horizon, fitted(text(size: 14.4pt, weight: "bold", fill: accent, title), 32pt, 2.6)))
  block(width: 100%, height: body-height + 5pt, spacing: 0pt, {
    v(3pt)
    v(2fr)
    align(center, shrunk(align(left, body), line-width, body-height, inner: line-width))
    v(3fr)
  })
  pagebreak(weak: true)
}
#let small-drawing = drawing
#let drawing(..parts) = scale(115%, reflow: true, small-drawing(..parts))
#let boxed(_, body) = block(width: 100%, inset: 8pt, fill: rgb(238, 242, 249), spacing: 1em, {
  show strong: set text(fill: accent)
  body
})
