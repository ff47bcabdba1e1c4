// As in LaTeX, a table without a caption takes no number.
#show figure.where(caption: none): set figure(numbering: none)

// The rows of an align or a gather, each as (number, cell, ...). Columns are flush right and flush left in turn.
#let numbered-rows(displayed, ..rows) = context {
  let cell(formula) = if formula == [] { [] } else { box(math.equation(math.display(formula.body))) }
  show math.equation: set text(top-edge: "bounds", bottom-edge: "bounds")
  let cells = rows.pos().map(row => row.slice(1).map(cell))
  let columns = calc.max(..cells.map(row => row.len()))
  let widths = range(columns).map(column => calc.max(..cells.map(row => measure(row.at(column, default: [])).width)))
  block(width: 100%, for (row, parts) in rows.pos().zip(cells) {
    let line = for (column, width) in widths.enumerate() {
      let part = parts.at(column, default: [])
      let fill = box(width: width - measure(part).width)
      if calc.odd(column) { part + fill } else { box(width: if column > 0 { 2em } else { 0em }) + fill + part }
    }
    block(spacing: 0.9em, displayed(row.first(), if columns == 1 { parts.first() } else { line }))
  })
}

// A list whose items bring their own labels.
#let labelled-items(..items) = grid(
  columns: (auto, 1fr), column-gutter: 0.5em, row-gutter: 1.15em, align: (right, left),
  ..items.pos().map(item => (item.term, item.description)).flatten(),
)
