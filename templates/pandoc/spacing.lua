-- The spaces, rules and page breaks that prelude.tex turned into links.
local POINTS = { pt = 1, bp = 1, mm = 2.845, cm = 28.45, ["in"] = 72.27, em = 11, ex = 4.7 }
local SPACE_WIDTH, LINE_WIDTH, LINE_HEIGHT = 3.7, 450, 13.6 -- in pt

local function points(link)
  local number, unit = pandoc.utils.stringify(link.content):match("^%s*([-%d.]*)%s*(%a+)%s*$")
  local size = POINTS[unit] or unit == "linewidth" and LINE_WIDTH or unit == "baselineskip" and LINE_HEIGHT
  return math.max(0, size and (tonumber(number) or 1) * size or POINTS.em)
end

-- Unlike a length, no-break spaces exist in every format, and can be underlined.
local function blank(link)
  return pandoc.Str(("\u{a0}"):rep(math.ceil(math.min(points(link), LINE_WIDTH - 40) / SPACE_WIDTH)))
end

local function in_typst(code, otherwise)
  return FORMAT == "typst" and pandoc.RawInline("typst", code) or otherwise
end

local commands = {
  quad = function() return pandoc.Str("\u{2003}") end,
  qquad = function() return pandoc.Str("\u{2003}\u{2003}") end,
  hfill = function() return in_typst("#h(1fr);", pandoc.Str("\u{2003}")) end,
  hspace = blank,
  rule = function(link) return points(link) > 0 and pandoc.Underline(blank(link)) or {} end,
  vspace = function(link) return in_typst(("#v(%.1fpt);"):format(points(link)), {}) end,
  newpage = function() return in_typst("#colbreak(weak: true);", {}) end,
}

function Link(link)
  local command = commands[link.target:match("^symcal:(%a+)$")]
  return command and command(link)
end

-- The paragraphs that open and close a slide or a box.
function Para(paragraph)
  local link = paragraph.content[1]
  local name = link and link.t == "Link" and link.target:match("^symcal:slides:(%a+)$")
  if not name then return nil end
  if name == "close" then return pandoc.RawBlock("typst", "]") end
  local head = pandoc.Inlines { pandoc.RawInline("typst", "#" .. name .. "[") }
  return pandoc.Plain(head .. link.content .. { pandoc.RawInline("typst", "][") })
end

-- A formula keeps the commands themselves.
function Math(formula)
  formula.text = formula.text:gsub("\\href{symcal:(%a+)}{}", "\\%1 "):gsub("\\href{symcal:(%a+)}", "\\%1")
  return formula
end
