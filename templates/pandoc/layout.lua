-- What pandoc loses on its way from LaTeX: the title, the numbers of sections and figures, and the drawings.
local is_typst, is_html = FORMAT == "typst", FORMAT:match("html")
local LONGEST_UNBROKEN_TABLE, LONGEST_LEAD_IN = 7, 110 -- in rows, and in words and spaces
local numbers, sections, figures = {}, { 0, 0, 0 }, 0

local function typst(text) return pandoc.RawInline("typst", text) end

local function call(head, arguments)
  local inlines = pandoc.Inlines { typst("#" .. head) }
  for _, argument in ipairs(arguments) do
    inlines:insert(typst("["))
    inlines:extend(argument)
    inlines:insert(typst("]"))
  end
  inlines:insert(typst(";"))
  return inlines
end

local function number_heading(heading)
  if heading.level <= 3 and not heading.classes:includes("unnumbered") then
    sections[heading.level] = sections[heading.level] + 1
    for level = heading.level + 1, 3 do sections[level] = 0 end
    local number = table.concat(sections, ".", 1, heading.level)
    numbers[heading.identifier] = number
    heading.content = pandoc.Inlines { pandoc.Str(number .. "\u{2002}"), pandoc.Space() } .. heading.content
  end
  return pandoc.Header(heading.level + (is_typst and 0 or 1), heading.content)
end

-- Makes each display a paragraph of its own.
local function split_at_displays(paragraph)
  local blocks, run = pandoc.Blocks {}, pandoc.Inlines {}
  local function flush()
    while #run > 0 and (run[#run].t == "SoftBreak" or run[#run].t == "Space") do run:remove() end
    if #run > 0 then blocks:insert(pandoc.Para(run)) end
    run = pandoc.Inlines {}
  end
  for _, inline in ipairs(paragraph.content) do
    if inline.t == "Math" and inline.mathtype == "DisplayMath" then
      flush()
      blocks:insert(pandoc.Para { inline })
    elseif #run > 0 or (inline.t ~= "SoftBreak" and inline.t ~= "Space") then
      run:insert(inline)
    end
  end
  flush()
  return blocks
end

local function resolve(link)
  local number = numbers[link.attributes["reference"]]
  return number and pandoc.Str(link.attributes["reference-type"] == "eqref" and "(" .. number .. ")" or number)
end

local function drawing(list)
  local number = pandoc.utils.stringify(list.content[1]):match("^symcal%-drawing%-(%d+)$")
  if not number then return nil end
  local labels = {}
  for item = 2, #list.content do labels[item - 1] = pandoc.utils.blocks_to_inlines(list.content[item]) end
  return pandoc.Para(call("drawing(" .. number .. ")", labels))
end

local function wrapped(name, blocks)
  return pandoc.Blocks { pandoc.RawBlock("typst", "#" .. name .. "[") } .. blocks .. { pandoc.RawBlock("typst", "]") }
end

local function number_figure(figure)
  local caption, has_caption = pandoc.utils.blocks_to_inlines(figure.caption.long), #figure.caption.long > 0
  if has_caption or figure.identifier ~= "" then
    figures = figures + 1
    numbers[figure.identifier] = tostring(figures)
    caption = pandoc.Inlines("Figure " .. figures .. (#caption > 0 and ": " or "")) .. caption
  end
  local blocks = figure.content:walk { Plain = function(line) return pandoc.Para(line.content) end }
  if #caption > 0 then blocks:insert(pandoc.Para(is_typst and call("text(size: 10pt)", { caption }) or caption)) end
  local centred = pandoc.Div(blocks, { class = "center" })
  return is_typst and wrapped("block(width: 100%, breakable: false, spacing: 14pt)", pandoc.Blocks { centred }) or centred
end

local function unwrap(division)
  if is_html then return nil end
  if is_typst and division.classes:includes("center") then
    return wrapped("centred", division.content)
  end
  return division.content
end

local function is_announced(block)
  if block and block.t == "Div" then block = block.content[1] end
  local first = block and block.t == "Para" and block.content[1]
  return block and block.t == "Table" or first and first.t == "Math" and first.mathtype == "DisplayMath"
end

-- Typst drops a block that stands inside a paragraph, as it would in `lead-in`.
local function is_running_text(block)
  local is_text = block.t == "Para"
  block:walk {
    Math = function(formula) is_text = is_text and formula.mathtype == "InlineMath" end,
    RawInline = function(raw) is_text = is_text and not raw.text:find("^#v%(") and not raw.text:find("^#colbreak") end,
    Link = function(link) is_text = is_text and link.target ~= "symcal:item" end,
  }
  return is_text
end

-- A short paragraph stays on the page of the display or table that it announces.
local function keep_together(blocks)
  for place, block in ipairs(blocks) do
    if is_announced(blocks[place + 1]) and is_running_text(block) and #block.content <= LONGEST_LEAD_IN then
      blocks[place] = pandoc.Para(call("lead-in", { block.content }))
    end
  end
  return blocks
end

-- Columns take the width of their content, and a formula in a Markdown table must stay on one line.
local function tidy_table(grid)
  for column, specification in ipairs(grid.colspecs) do grid.colspecs[column] = { specification[1] } end
  grid = grid:walk { Math = function(formula) return pandoc.Math(formula.mathtype, (formula.text:gsub("\n", " "))) end }
  local is_long = is_typst and grid.bodies[1] and #grid.bodies[1].body > LONGEST_UNBROKEN_TABLE
  return is_long and wrapped("long-table", pandoc.Blocks { grid }) or grid
end

local function title(meta)
  local lines = pandoc.List { meta.title }
  local authors = pandoc.List(pandoc.utils.type(meta.author) == "List" and meta.author or { meta.author })
  for _, line in ipairs(authors .. { meta.date or {} }) do
    if #line > 0 then lines:insert(line) end
  end
  if is_typst then
    local name = pandoc.utils.stringify(meta.title):gsub('[\\"]', "\\%0")
    return pandoc.Blocks { pandoc.RawBlock("typst", '#set document(title: "' .. name .. '")'), pandoc.Para(call("title-block", lines)) }
  end
  local blocks = pandoc.Blocks { pandoc.Header(1, lines:remove(1)) }
  for _, line in ipairs(lines) do
    blocks:insert(is_html and pandoc.Div(pandoc.Para(line), { class = "byline" }) or pandoc.Para(line))
  end
  return blocks
end

local function full_size(formula)
  if is_typst and formula.mathtype == "InlineMath" and formula.text:find("^\\displaystyle") then
    return call("full-size", { { formula } })
  end
end

function Pandoc(document)
  local blocks = (pandoc.Blocks(document.meta.abstract or {}) .. document.blocks):walk { Math = full_size }
  if not is_html then blocks = blocks:walk { Para = split_at_displays } end
  if is_typst then blocks = blocks:walk { Blocks = keep_together } end
  blocks = blocks:walk { Header = number_heading, Figure = number_figure }
  blocks = blocks:walk { Link = resolve, OrderedList = drawing, Div = unwrap, Table = tidy_table }
  if document.meta.title then blocks = title(document.meta) .. blocks end
  return pandoc.Pandoc(blocks, { pagetitle = pandoc.utils.stringify(document.meta.title or "symcal") })
end
