// The page that Typst sets. Pandoc's translation of the LaTeX is appended to this file.
#let settings = json("settings.json")
#let margin = 25mm
#let only-drawings = settings.paper == "auto"

#set page(paper: settings.paper, flipped: settings.landscape, margin: margin, numbering: "1") if not only-drawings
#set text(font: "New Computer Modern", size: 11pt, lang: "en")
#set par(justify: true, leading: 0.62em, spacing: 1.15em)
#show heading: set block(above: 1.5em, below: 0.9em)
#show heading.where(level: 1): set text(size: 14pt)
#show heading.where(level: 2): set text(size: 12pt)
#show math.equation: set text(weight: 400)
// Typst would end a line at any sign, even in "t = 1".
#show math.equation.where(block: false): it => context if measure(it).width < 4.5em.to-absolute() { box(it) } else { it }

#set table(stroke: none, inset: (x: 6pt, y: 4.6pt))
#show table: set par(justify: false)
#show table: set align(left)
#show table: it => block(stroke: (y: 0.8pt), inset: (y: 2pt), it)
// Typst lets an inline formula stick out of its line, and so a fraction would reach into the next row.
#show table: it => {
  show math.equation: formula => {
    set text(top-edge: "bounds", bottom-edge: "bounds") if "frac(" in repr(formula.body)
    formula
  }
  it
}
#set table.hline(stroke: 0.4pt)
#show table: set table.cell(align: horizon + left)
#show figure: set block(breakable: false)

#let horizontalrule = line(length: 100%, stroke: 0.4pt)
#let divider() = horizontalrule
#let full-size(formula) = {
  show math.equation: set text(top-edge: "bounds", bottom-edge: "bounds")
  math.equation(math.display(formula.body))
}
#let lead-in(body) = block(sticky: true, width: 100%, par(body))
#let long-table(body) = {
  show figure: set block(breakable: true)
  body
}
#let centred(body) = align(center, { set par(justify: false); body })
#let title-block(title, ..lines) = centred({
  text(size: 17pt, hyphenate: false, title)
  for line in lines.pos() { parbreak(); line }
})

// The layout breaks long formulas. One that a user wrote is shrunk rather than cut off.
#let displayed(number, body) = layout(room => {
  let free = room.width - if number == none { 0pt } else { 44pt }
  let width = measure(body).width
  let fitted = if width > free { scale(free / width * 100%, reflow: true, box(width: width, body)) } else { body }
  block(width: 100%, breakable: false, {
    align(center, fitted)
    if number != none { place(right + horizon, text(style: "normal", number)) }
  })
})

#let drawing(number, ..labels) = {
  let data = settings.drawings.at(number)
  let at(point) = (point.at(0) * 1pt, (data.height - point.at(1)) * 1pt)
  let paint(colour) = if colour != none { rgb(..colour.map(part => part * 100%)) }
  if only-drawings { pagebreak(weak: true) }
  block(width: data.width * 1pt, height: data.height * 1pt, breakable: false, sticky: true, {
    for path in data.paths {
      let dash = if path.dash.len() > 0 { path.dash.map(length => length * 1pt) }
      let pen = if path.colour != none {
        (paint: paint(path.colour), thickness: path.thickness * 1pt, dash: dash, join: "round")
      }
      let steps = path.points.slice(1).map(point => curve.line(at(point)))
      if path.fill != none { steps.push(curve.close(mode: "straight")) }
      place(top + left, curve(stroke: pen, fill: paint(path.fill), curve.move(at(path.points.first())), ..steps))
    }
    for (label, content) in data.labels.zip(labels.pos()) {
      let body = text(size: 9pt, content)
      let share(start, end) = if start in label.anchor { 0 } else if end in label.anchor { 1 } else { 0.5 }
      let (x, y) = at(label.at)
      place(top + left, context {
        let size = measure(body)
        move(dx: x - size.width * share("l", "r"), dy: y - size.height * share("t", "b"), box(width: size.width + 1pt, align(left, body)))
      })
    }
  })
}
