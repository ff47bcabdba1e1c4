-- The labels of lists as LaTeX prints them, \item[...] included, and the references to items.
local STYLES = { "Decimal", "LowerAlpha", "LowerRoman", "UpperAlpha" }
local SHAPES = { "%s.", "(%s)", "%s.", "%s.", Period = "%s.", OneParen = "%s)", TwoParens = "(%s)" }
local ROMAN = { { 50, "l" }, { 40, "xl" }, { 10, "x" }, { 9, "ix" }, { 5, "v" }, { 4, "iv" }, { 1, "i" } }
local numbers = {}

local function numeral(number, style)
  local text = ""
  if style:find("Roman") then
    for _, digit in ipairs(ROMAN) do
      text, number = text .. digit[2]:rep(number // digit[1]), number % digit[1]
    end
  else
    text = style:find("Alpha") and number <= 26 and string.char(96 + number) or tostring(number)
  end
  return style:find("Upper") and text:upper() or text
end

-- Takes out the label that prelude.tex put at the start of an item.
local function own_label(item)
  local inlines = item[1] and (item[1].t == "Para" or item[1].t == "Plain") and item[1].content
  if not (inlines and inlines[1] and inlines[1].t == "Link" and inlines[1].target == "symcal:item") then return nil end
  local label = inlines:remove(1).content
  if inlines[1] and (inlines[1].t == "Space" or inlines[1].t == "SoftBreak") then inlines:remove(1) end
  if #inlines == 0 then item:remove(1) end
  return label
end

local function labelled(labels, items)
  local blocks = pandoc.Blocks {}
  local function typst(code) return pandoc.RawInline("typst", code) end
  for place, item in ipairs(items) do
    if FORMAT == "typst" then
      blocks:insert(pandoc.Plain(pandoc.Inlines { typst("terms.item([") } .. labels[place] .. { typst("])[") }))
      blocks:extend(item .. { pandoc.RawBlock("typst", "],") })
    else
      if not (item[1] and item[1].t == "Para") then item:insert(1, pandoc.Para {}) end
      item[1] = pandoc.Para(labels[place] .. { pandoc.Space() } .. item[1].content)
      blocks:extend(item)
    end
  end
  if FORMAT ~= "typst" then return pandoc.BlockQuote(blocks) end
  return pandoc.Blocks { pandoc.RawBlock("typst", "#labelled-items(") } .. blocks .. { pandoc.RawBlock("typst", ")") }
end

-- `outer` is what a reference to an item begins with, as the 2 of 2b.
local function lists(depth, outer)
  local function enumerate(list)
    local is_default = list.style == "DefaultStyle"
    local style = is_default and STYLES[depth] or list.style
    local shape = is_default and SHAPES[depth] or SHAPES[list.delimiter] or "%s"
    local labels, items, number, is_plain = {}, {}, list.start - 1, style == "Decimal" and shape == "%s."
    for place, item in ipairs(list.content) do
      labels[place] = own_label(item)
      if labels[place] then is_plain = false else number = number + 1 end
      local mark = numeral(number, style)
      labels[place] = labels[place] or pandoc.Inlines(shape:format(mark))
      items[place] = item:walk(lists(depth + 1, outer .. (depth == 2 and "(" .. mark .. ")" or mark)))
      items[place]:walk { Span = function(span)
        if span.attributes.label then numbers[span.identifier] = numbers[span.identifier] or outer .. mark end
      end }
    end
    return is_plain and pandoc.OrderedList(items, list.listAttributes) or labelled(labels, items), false
  end

  local function itemize(list)
    local labels, items, is_plain = {}, {}, true
    for place, item in ipairs(list.content) do
      labels[place] = own_label(item)
      is_plain = is_plain and not labels[place]
      labels[place], items[place] = labels[place] or pandoc.Inlines("•"), item:walk(lists(depth, outer))
    end
    return is_plain and pandoc.BulletList(items) or labelled(labels, items), false
  end

  local function description(list)
    local labels, items = {}, {}
    for place, entry in ipairs(list.content) do
      local item = entry[2][1]
      own_label(item)
      labels[place], items[place] = pandoc.Inlines { pandoc.Strong(entry[1]) }, item:walk(lists(depth, outer))
    end
    return labelled(labels, items), false
  end

  return { traverse = "topdown", OrderedList = enumerate, BulletList = itemize, DefinitionList = description }
end

local function reference(link)
  local number = numbers[link.attributes["reference"]]
  return number and pandoc.Str(link.attributes["reference-type"] == "eqref" and "(" .. number .. ")" or number)
end

function Pandoc(document)
  return document:walk(lists(1, "")):walk { Link = reference }
end
