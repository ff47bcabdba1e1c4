-- Displays, numbered row by row as amsmath numbers them, and the references to them.
local is_typst, is_html = FORMAT == "typst", FORMAT:match("html")
local ROWS = { align = "aligned", flalign = "aligned", alignat = "aligned", eqnarray = "aligned", gather = "gathered" }
local numbers, count = {}, 0
local letters -- how many rows of the open subequations have a number

-- The parts between the separators that stand outside all braces and environments.
local function split(latex, separator)
  local parts, start, depth, at = pandoc.List {}, 1, 0, 1
  while at <= #latex do
    local token = latex:match("^\\%a+", at) or latex:match("^\\?.", at)
    if token == "{" or token == "\\begin" then depth = depth + 1 end
    if token == "}" or token == "\\end" then depth = depth - 1 end
    if token == separator and depth == 0 then
      parts:insert(latex:sub(start, at - 1))
      start = at + #token
    end
    at = at + #token
  end
  parts:insert(latex:sub(start))
  return parts
end

-- A row without its commands for numbering, and its number as printed.
local function numbered(row, is_counted)
  local star, tag = row:match("\\tag(%*?)%s*(%b{})")
  local number = tag and tag:sub(2, -2)
  if not tag and is_counted and not row:find("\\nonumber%f[%A]") and not row:find("\\notag%f[%A]") then
    if letters then letters = letters + 1 else count = count + 1 end
    number = count .. (letters and string.char(96 + letters) or "")
  end
  for label in row:gmatch("\\label%s*{(.-)}") do numbers[label] = number end
  for _, command in ipairs { "\\tag%*?%s*%b{}", "\\label%s*%b{}", "\\nonumber%f[%A]", "\\notag%f[%A]" } do
    row = row:gsub(command, "")
  end
  row = row:gsub("([^\\])%s+$", "%1"):gsub("^%s+", "")
  return { latex = row, number = number and (star == "*" and number or "(" .. number .. ")") }
end

local function rows_of(latex)
  local name, star, body = latex:match("^%s*\\begin{(%a+)(%*?)}(.*)\\end{%1%2}%s*$")
  if name == "multline" then
    return { numbered("\\begin{gathered}" .. body .. "\\end{gathered}", star == "") }
  elseif name == "equation" then
    return { numbered(body, star == "") }
  elseif not ROWS[name] then
    return { numbered(latex, latex:find("\\label%s*{")) }
  end
  if name == "alignat" then body = body:gsub("^%s*%b{}", "") end
  local rows = split(body, "\\\\"):map(function(row) return numbered(row:gsub("^%*?%[%-?[%d.]+%a%a%]", ""), star == "") end)
  for _, row in ipairs(rows) do
    row.cells = split(row.latex, "&")
    if name == "eqnarray" and #row.cells == 3 then row.cells = pandoc.List { row.cells[1], row.cells[2] .. " " .. row.cells[3] } end
  end
  return rows, ROWS[name]
end

local function text(latex)
  return pandoc.utils.blocks_to_inlines(pandoc.read("{}" .. latex, "latex").blocks)
end

local function typst(code) return pandoc.Inlines { pandoc.RawInline("typst", code) } end

-- One formula, with any numbers in a last column.
local function joined(rows, environment)
  local columns, lines = 0, pandoc.List {}
  for _, row in ipairs(rows) do columns = math.max(columns, #row.cells + #row.cells % 2) end
  for _, row in ipairs(rows) do
    local gap = environment == "aligned" and (" &"):rep(columns - #row.cells + 1) or ""
    local number = row.number and gap .. " \\qquad \\text{" .. row.number .. "}" or ""
    lines:insert(table.concat(row.cells, "&") .. number)
  end
  return ("\\begin{%s}\n%s\n\\end{%s}"):format(environment, table.concat(lines, " \\\\\n"), environment)
end

-- Typst gives a formula one number, so each row is a display of its own, and `numbered-rows` lines them up.
local function row_by_row(rows)
  local inlines = typst("#numbered-rows(displayed, ")
  for _, row in ipairs(rows) do
    inlines = inlines .. typst("([") .. text(row.number or "") .. typst("], ")
    for column, cell in ipairs(row.cells) do
      local formula = pandoc.Math("InlineMath", (column % 2 == 0 and "\\text{}" or "") .. cell .. " ")
      inlines = inlines .. typst("[") .. pandoc.Inlines(cell:find("%S") and { formula } or {}) .. typst("], ")
    end
    inlines = inlines .. typst("), ")
  end
  return inlines .. typst(");")
end

local function display(formula)
  if formula.mathtype ~= "DisplayMath" then return nil end
  if formula.text:find("^\\symcal%a*lettered") then
    letters = nil
    if not formula.text:find("^\\symcalun") then numbered(formula.text, true); letters = 0 end
    return {}
  end
  local rows, environment = rows_of(formula.text)
  local number = not environment and rows[1].number
  if is_typst and environment and rows:find_if(function(row) return row.number end) then return row_by_row(rows) end
  formula.text = environment and joined(rows, environment) or rows[1].latex
  if is_typst then
    local label = number and typst("[") .. text(number) .. typst("]") or typst("none")
    return typst("#displayed(") .. label .. typst(")[") .. { formula } .. typst("];")
  elseif is_html then
    return pandoc.Span(pandoc.Inlines { formula } .. text(number or ""), { class = "equation" })
  end
  local tag = number and (number:match("^%((.*)%)$") and " \\tag{" .. number:sub(2, -2) .. "}" or " \\tag*{" .. number .. "}")
  formula.text = "\n" .. formula.text .. (tag or "") .. "\n"
  return formula
end

local function reference(link)
  local number = numbers[link.attributes["reference"]]
  return number and text(link.attributes["reference-type"] == "eqref" and "(" .. number .. ")" or number)
end

local function reference_in_formula(formula)
  formula.text = formula.text:gsub("\\(e?q?)ref{(.-)}", function(kind, label)
    return numbers[label] and (kind == "eq" and "\\text{(%s)}" or "\\text{%s}"):format(numbers[label])
  end)
  return formula
end

function Pandoc(document)
  return document:walk { Math = display }:walk { Link = reference, Math = reference_in_formula }
end
