// The frame of report.pdf, in plain Typst. docs/pdf.md lists the values that it is given.
#set document(title: name, author: author-names, keywords: keywords, date: none)

// The text is 455 by 690 points on either paper, as tables and figures expect.
#let margin = if paper == "a4" { (x: 70.1pt, y: 75.9pt) } else { (x: 78.5pt, y: 51pt) }
#set page(paper: paper, margin: margin, footer-descent: 22pt, footer: context align(center, text(10pt, counter(page).display())))

#set text(font: main-font, size: 11.5pt, lang: language)
#let leading = if submission.double-spacing { 1.45em } else { 0.64em }
#set par(justify: true, leading: leading, spacing: leading, first-line-indent: 1.4em)
#set strong(delta: 200)
#set super(typographic: false, size: 0.7em)
#set sub(typographic: false, size: 0.7em)
#show link: set text(fill: accent)
#show raw: set text(size: 0.98em)
#show math.equation: set text(size: 0.96em)

#show heading: set text(weight: "semibold", hyphenate: false)
#show heading: set par(justify: false)
#show heading: set block(above: leading + 1em, below: leading + 0.2em)
#show heading.where(level: 1): set text(size: 14pt)
#show heading.where(level: 2): set text(size: 12pt)
#show heading.where(level: 3): set text(size: 11.5pt, weight: "regular", style: "italic")

#set list(indent: 0.6em, body-indent: 0.6em)
#set enum(indent: 0.4em, body-indent: 0.6em)
#show selector.or(list, enum, quote, raw.where(block: true)): it => spaced(0.36em, {
  set par(justify: false, first-line-indent: 0pt, spacing: leading + 0.26em)
  it
})
#show quote: set pad(x: 1.8em)
#show raw.where(block: true): pad.with(left: 1.8em)
#show figure.caption: set text(size: 10.5pt)
#set footnote.entry(separator: line(length: 25%, stroke: 0.4pt), clearance: 1.3em, indent: 0pt)
#show footnote.entry: set text(size: 9.5pt)
#show footnote.entry: set par(leading: 0.55em)

#align(center, {
  set par(justify: false, first-line-indent: 0pt, leading: 0.6em)
  set text(hyphenate: false)
  if logo != none { block(below: 18pt, logo) }
  if title != none { block(below: 14pt, main-title(text(20pt, weight: "semibold", title))) }
  if subtitle != none { block(above: 14pt, text(14pt, subtitle)) }
  if authors != () { block(above: 20pt, text(12pt, authors.map(box).join(h(2em, weak: true)))) }
  if author-notes != () { block(above: 12pt, text(10pt, author-notes.join(linebreak()))) }
  if date != none { block(above: 12pt, date) }
})

#set par.line(numbering: number => text(8pt, fill: luma(40%), str(number))) if submission.line-numbers

#if abstract != none or subject-lines != () {
  block(width: 100%, inset: (x: 2.6em), above: 26pt, below: 24pt, {
    set text(10.5pt)
    if abstract != none {
      align(center, block(below: leading + 0.3em, sticky: true, strong(phrases.abstract)))
      abstract
    }
    for line in subject-lines { spaced(0.3em, par(justify: false, first-line-indent: 0pt, line)) }
  })
} else if title != none { v(32pt, weak: true) }

#body

// Run in, so that it seldom needs a page of its own.
#if provenance != () {
  set text(8.5pt, hyphenate: false)
  set par.line(numbering: none)
  set par(justify: false, first-line-indent: 0pt, leading: 0.5em)
  let facts = provenance.map(((heading, fact)) => [#emph(heading) #fact])
  block(above: 18pt, breakable: false, par((strong(phrases.provenance), ..facts).join([ #h(0.8em, weak: true)])))
}
