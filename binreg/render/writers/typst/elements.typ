// What binreg's generated code calls. The page, the fonts and the title are in templates/report.typ.
// `main-font` and `accent` are defined before this, from the theme.

#let main-title = title // the element, whose name the report's own title takes
#let heavy-rule = 0.8pt
#let light-rule = 0.4pt
#let around-exhibits = 22pt

// A block that stands further from its neighbours than their lines do from each other, in any spacing.
#let spaced(more, ..arguments) = context block(spacing: par.leading + more, ..arguments)

// Maths

#let sign(character) = [#symbol(character)]
#let words(body) = text(font: "Libertinus Serif", weight: "regular", body)
#let tab = $&$.body
#let aligned(..rows) = math.mat(delim: none, row-gap: 0.6em, ..rows.pos().map(cells => (math.display(cells.join(tab)),)))
#let cases(..rows) = math.cases(gap: 0.4em, ..rows.pos().map(cells => cells.join(h(1em) + tab)))

// At its natural size, unless that is wider than the line.
#let fitted(equation, number) = spaced(0.5em, width: 100%, layout(room => {
  let margins = if number == none { 0pt } else { 2 * measure(number + h(1em)).width }
  let factor = calc.min(1, (room.width - margins) / (measure(equation).width + 1pt))
  set text(size: factor * 1em)
  set math.equation(numbering: _ => words(text(1em / factor, number))) if number != none
  block(width: 100%, equation)
}))

#let fitted-equation(left-side, ..terms) = spaced(0.7em, inset: (x: 1.5em), width: 100%, align(center, block({
  set align(left)
  set par(justify: false, hanging-indent: 2em, leading: 0.8em)
  set par.line(numbering: none)
  par({
    left-side + "\u{a0}="
    for (before, coefficient, error, after, is-short) in terms.pos() {
      let stacked = grid(align: center, row-gutter: 0.4em, coefficient, text(0.78em, error))
      let opening = before + box(stacked, baseline: 0.91em)
      [ ] + if is-short { box(opening + after) } else { box(opening) + after }
    }
  })
})))

// Prose

#let short-rule = align(center, block(spacing: 1.6em, line(length: 4em, stroke: light-rule)))

// A paragraph that stays on the page of the equation that it introduces.
#let lead-in(body, is-indented: false) = context block(sticky: true, width: 100%, {
  set par(first-line-indent: (amount: par.first-line-indent.amount, all: is-indented))
  body
})

#let placeholder(body) = spaced(0.6em, width: 100%, align(center, par(first-line-indent: 0pt, body)))

#let cited-work(number, body) = spaced(0.3em, {
  let indent = if number == none { 1.6em } else { 2.1em }
  par(first-line-indent: 0pt, hanging-indent: indent, justify: false, if number != none { box(width: indent, number) } + body)
})

// Words alone, where an author's link leads to no place in the report.
#let inner-link(target, body) = context {
  let found = query(target)
  if found == () { body } else { link(found.first().location(), body) }
}

#let callout(kind, title, body) = spaced(0.7em, layout(room => {
  let colour = if kind in ("warning", "caution") { rgb("96480a") } else { accent }
  let panel = block.with(width: 100%, inset: 10pt, fill: colour.lighten(94%), stroke: (left: 2pt + colour))
  let inner = {
    set text(0.95em)
    set par(first-line-indent: 0pt, spacing: par.leading + 0.3em)
    block(sticky: true, below: par.leading, text(fill: colour, strong(title)))
    body
  }
  panel(inner, breakable: measure(panel(inner), width: room.width).height > room.height / 5)
}))

#let typed-table(alignments, head, ..rows) = align(center, block(spacing: 1.4em, {
  set text(0.9em)
  set par(justify: false, leading: 0.48em)
  set par.line(numbering: none)
  table(
    columns: alignments.len(), align: alignments, stroke: none, inset: (x: 0.6em, y: 0.42em),
    table.header(table.hline(stroke: heavy-rule), ..head, table.hline(stroke: light-rule)),
    ..rows.pos().flatten(),
    table.hline(stroke: heavy-rule),
  )
}))

// Tables

// `width` runs from the place where a column lines up to its right edge. With the slack, no font can make it wrap.
#let slack = h(-20em)
#let lined-up(wider, width, before, after) = {
  align(right, slack + before + box(width: wider * width, align(left, after + slack)))
}

#let bars(width, heights) = {
  let step = width / calc.max(heights.len(), 7)
  let bar(height) = rect(width: 0.8 * step, height: 0.02em + 0.68em * height, fill: accent)
  box(height: 0.7em, stack(dir: ltr, spacing: 0.2 * step, ..heights.map(height => align(bottom, bar(height)))))
}

// Shown in the margin wherever `target`, an end of the table, is on another page.
#let at-page-break(target, side, offset, body) = place(side, dy: offset, context {
  if query(target).any(end => end.location().page() != here().page()) { text(0.9em, body) }
})

#let tabular(ends, breaks, wider, widths: (), gap: 0em, tight: false, stub: [], head: (), sections: (), continued: [], overleaf: []) = {
  let (count, gap) = (widths.len(), wider * gap)
  let (near, apart, by-rule) = if tight { (0.2em, 0.3em, 0.48em) } else { (0.25em, 0.38em, 0.58em) }
  // Neighbours share the gap between them, and the outer columns reach the ends of the rules.
  let sides(x, span) = (left: if x == 0 { 0em } else { gap / 2 }, right: if x + span == count { 0em } else { gap / 2 })
  let cell(x, above, below, body, span: 1, ..rest) = table.cell(
    colspan: span, inset: (..sides(x, span), top: above, bottom: below), ..rest, body,
  )

  let header = for (level, headings) in head.enumerate() {
    let is-last = level == head.len() - 1
    let (above, below) = (if level == 0 { by-rule } else { apart }, if is-last { by-rule } else { near })
    let corner = if breaks and level == 0 { at-page-break(ends.first(), top + left, -1.9em, box(width: 30em, continued)) }
    (cell(0, above, below, corner + if is-last { stub } else { [] }, align: bottom + left),)
    let x = 1
    for heading in headings {
      let ruled = block.with(width: 100%, inset: (bottom: 0.45em), stroke: (bottom: light-rule))
      let body = if heading.ruled { ruled(heading.body) } else { heading.body }
      (cell(x, above, below, body, span: heading.span, align: bottom + center),)
      x += heading.span
    }
  }

  header += if head == () { (table.cell(colspan: count, inset: 0pt, none),) } else { (table.hline(stroke: light-rule),) }

  let body = for (number, rows) in sections.enumerate() {
    if number > 0 { (table.hline(stroke: light-rule),) }
    let below(y) = if y == rows.len() - 1 { by-rule } else { near }
    for (y, row) in rows.enumerate() {
      let opens-group = row.label != none and row.indent == 0em
      let above = if y == 0 { by-rule } else if opens-group { apart } else { near }
      if row.cells == () {
        // As a header it stays on the page of the row beneath it.
        (table.header(level: 2, repeat: false, cell(0, above, below(y), row.label, span: count)),)
        continue
      }
      if row.label != none {
        // A label wraps into the lines beside its standard errors, and keeps them on its page.
        let label = pad(left: row.indent, row.label)
        (cell(0, above, below(y + row.depth), label, rowspan: row.depth + 1, breakable: false),)
      }
      let x = 1
      for (span, body) in row.cells {
        if type(body) == array { body = lined-up(wider, ..body) }
        (cell(x, above, below(y), body, span: span),)
        x += span
      }
    }
  }

  table(
    columns: widths.enumerate().map(((x, width)) => wider * width + sides(x, 1).values().sum()),
    align: (x, _) => if x == 0 { left } else { center },
    stroke: none,
    table.header(table.hline(stroke: heavy-rule), ..header),
    ..body,
    table.footer(table.hline(stroke: heavy-rule), table.cell(
      colspan: count, inset: 0pt, if breaks { at-page-break(ends.last(), top + right, 0.5em, emph(overleaf)) },
    )),
  )
}

// Placing tables and figures. typesetter.py reads the marks, and answers in plan.json.

#let plan = json("plan.json")
#let decided(number) = (flush: false, float: false, split: false, scale: 1) + plan.decisions.at(str(number), default: (:))
#let mark(number, name, ..facts) = [#metadata((number: number, name: name, ..facts.named()))<mark>]

#let spot(number, ..facts) = {
  if decided(number).flush { place.flush() }
  place(mark(number, "call", ..facts))
  place(bottom, mark(number, "foot"))
}

// `make` takes the room on a page and the scale. In a draft an empty block stands in for it, which is far quicker.
#let exhibit(number, target, make) = {
  let (float, split, scale) = decided(number)
  let (is-draft, known) = (plan.draft, plan.heights.at(str(number), default: none))
  set par(justify: false, first-line-indent: 0pt, leading: 0.48em)
  set par.line(numbering: none)
  let body = layout(room => block(width: 100%, breakable: split, {
    place([#metadata(none)#target])
    if is-draft {
      let height = if known == none { measure(make(room, scale), width: room.width).height } else { known * 1pt }
      place(mark(number, "top", height: height.pt(), page-height: room.height.pt()))
      if not split { block(height: height, width: 100%) }
    }
    if split or not is-draft { align(center, make(room, scale)) }
  }))
  if float { place(top, float: true, clearance: around-exhibits, body) } else { block(spacing: around-exhibits, body) }
}

#let captioned(kind, caption, notes, width, body) = block(width: width, spacing: 0pt, {
  show figure: set block(breakable: true, spacing: 0pt)
  show figure.caption: it => block(width: 100%, sticky: true, align(left, it))
  figure(body, kind: kind, numbering: none, gap: 7pt, caption: figure.caption(position: top, caption))
  if notes != none { block(above: 6pt, width: 100%, align(left, par(notes))) }
})

#let drawn-figure(number, target: none, caption: [], notes: none, file: "", alt: "", width: 0pt) = {
  exhibit(number, target, (room, scale) => {
    let picture = image(file, alt: alt, width: scale * calc.min(width, room.width))
    captioned(image, caption, if notes != none { text(9pt, notes) }, 100%, picture)
  })
}

#let numbered-table(number, target: none, caption: [], notes: none, size: 10pt, width: 0em, turned: false, rows: none) = {
  let breaks = decided(number).split
  let ends = ("first", "last").map(end => label(end + str(number)))
  exhibit(number, target, (room, scale) => {
    let size = scale * calc.min(size, if turned { room.height } else { room.width } / width.em)
    // The widths allow half an em for a digit, so a wider font is set smaller within them.
    let wider = calc.max(1, measure(text(10pt, number-width: "tabular", "0")).width / 5pt)
    let body = text(size / wider, number-width: "tabular", hyphenate: false, overhang: false, rows()(ends, breaks, wider))
    let marked = [#metadata(none)#ends.first()] + body + place([#metadata(none)#ends.last()])
    let notes = if notes != none { text(calc.clamp(size.pt() - 1, 8, 9) * 1pt, notes) }
    let whole = captioned(table, caption, notes, width.em * size, marked)
    if turned { rotate(-90deg, reflow: true, whole) } else { whole }
  })
}
