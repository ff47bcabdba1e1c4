-- Respells the formulas that pandoc would translate wrongly, or with poor spacing.
local is_typst, is_html = FORMAT == "typst", FORMAT:match("html")
local is_mathml = is_html and PANDOC_WRITER_OPTIONS.html_math_method == "mathml"

-- A mark that text.lua replaces by the format's own code, where no LaTeX would be translated into it.
local function raw(name) return "\\operatorname{symcal" .. name .. "}" end

local FOR_TYPST = {
  { "([%w})]) ?\\operatorname", "%1\\,\\operatorname" }, { "\\operatorname({%a+})%(", "\\mathrm%1(" },
  { "\\,(\\operatorname{symcal)", "%1" }, { "\\\\%s*(\\end{%a*matrix})", "%1" }, { "\\\\%s*(\\end{array})", "%1" },
  -- Pandoc writes a short fraction as a / b, which Typst groups differently in \frac{a}{b}^2 and \frac{a}{\frac{b}{c}}.
  { "(\\[dt]?frac)%s*{", "%1{\\hspace{0em}" },
  { "(\\[dt]?frac)%f[%A]%s*(%w)", "%1{\\hspace{0em}%2}" },
  { "(\\[dt]?frac)%s*(\\%a+)", "%1{\\hspace{0em}%2}" },
  { "\\begin{vmatrix}", "\\left|\\begin{matrix}" }, { "\\end{vmatrix}", "\\end{matrix}\\right|" },
  { "\\begin{Vmatrix}", "\\lVert\\begin{matrix}" }, { "\\end{Vmatrix}", "\\end{matrix}\\rVert " },
  -- It writes the rows of a bare matrix as lines of the whole formula.
  { "{smallmatrix}", "{matrix}" },
  { "\\begin{cases}([^&]-)\\end{cases}", "\\left\\{\\begin{array}{l}%1\\end{array}\\right." },
  { "\\left\\{%s*\\begin{array}%s*%b{}(.-)\\end{array}%s*\\right%.", "\\begin{pmatrix}" .. raw("brace") .. "%1\\end{pmatrix}" },
  { "\\begin{array}%s*{l[lcr ]*}", "\\begin{pmatrix}" .. raw("flush") }, { "\\begin{array}%s*%b{}", "\\begin{matrix}" },
  { "\\begin{matrix}", "\\begin{pmatrix}" .. raw("bare") }, { "\\end{array}", "\\end{matrix}" }, { "\\end{matrix}", "\\end{pmatrix}" },
  { "\\underset%s*(%b{})%s*(%b{})", raw("limits") .. "%2" .. raw("close") .. "_%1" },
  { "\\overset%s*(%b{})%s*(%b{})", raw("limits") .. "%2" .. raw("close") .. "^%1" },
  -- The rest is spacing.
  { "\\left\\|(.-)\\right\\|", "\\lVert %1\\rVert " },
  { "\\left\\lvert", "\\left|" }, { "\\right\\rvert", "\\right|" }, { "\\lvert", "\\left|" }, { "\\rvert", "\\right|" },
  { "\\quad%s+{} ([+-])", "\\quad %1\\:" }, { "([^\\])\\;", "%1\\ " }, { "([^\\])\\!", "%1 " },
}

-- MathML leaves no space around these.
local OPERATORS = { "log", "exp", "min", "max", "sin", "cos", "tan", "sinh", "cosh", "tanh", "arctan" }

-- Pandoc drops the braces of {x^a}^b, and Typst would then raise a to the power b.
local function scripts_apart(latex)
  return (latex:gsub("()(%b{})%s*()", function(start, group, after)
    local mark, is_argument = latex:sub(after, after), latex:sub(1, start - 1):find("[%a}%]^_\\]$")
    local is_double = mark:find("[%^_]") and not is_argument and group:find(mark, 1, true)
    return "{" .. scripts_apart(group:sub(2, -2)) .. "}" .. (is_double and "\\text{}" or latex:sub(start + #group, after - 1))
  end))
end

-- Pandoc makes relations of bars, which sets the 2 of \|w\|^2 on top, and it takes \& for an alignment point.
-- It also drops the braces that keep a space out of 0{,}5.
local SIGNS = is_typst and { ["|"] = raw("bar"), ["\\|"] = raw("norm"), ["\\&"] = raw("and"), ["{,}"] = raw("comma") } or { ["{,}"] = "\\text{,}" }

local function plain_signs(latex)
  local parts, at, previous = {}, 1, ""
  while at <= #latex do
    local token = latex:match("^\\text%a*%s*%b{}", at) or latex:match("^\\mbox%b{}", at) or latex:match("^\\%a+%s*", at)
      or previous:find("^%d$") and latex:match("^{,}", at) or latex:match("^\\?.", at)
    local is_sized = previous:find("^\\[Bb]igg?[lrm]?%s*$") or previous:find("^\\left%s*$") or previous:find("^\\right%s*$")
      or previous:find("^\\middle")
    parts[#parts + 1], previous, at = not is_sized and SIGNS[token] or token, token, at + #token
  end
  return table.concat(parts)
end

-- An aligned block that is only a part of its formula must not break the lines of the rest.
local function blocks_as_arrays(latex)
  local rest = (latex:match("\\end{aligned}(.*)") or ""):gsub("\\end%b{}", ""):gsub("\\label%b{}", ""):gsub("\\tag%b{}", "")
  return rest:find("%w") and latex:gsub("\\begin{aligned}", "\\begin{array}{l}"):gsub("\\end{aligned}", "\\end{array}") or latex
end

-- A colour holds to the end of its group, cell or pair of delimiters.
local OPENS, CLOSES = { ["{"] = 1, ["\\begin"] = 1, ["\\left"] = 1 }, { ["}"] = 1, ["\\end"] = 1, ["\\right"] = 1 }

local function coloured(latex)
  local respelt, count = latex:gsub("\\textcolor%s*(%b{})%s*(%b{})", "{\\color%1%2}")
  if count > 0 then return coloured(respelt) end
  local before, colour, rest = latex:match("^(.*)\\color%s*{([^{}]*)}(.*)$")
  if not before then return latex end
  local at, depth = 1, 0
  while at <= #rest do
    local token = rest:match("^\\%a+", at) or rest:match("^\\?.", at)
    depth = depth + (OPENS[token] or 0) - (CLOSES[token] or 0)
    if depth < 0 or depth == 0 and (token == "&" or token == "\\\\" or token == "\\choose") then break end
    at = at + #token
  end
  local spelt = colour:gsub(".", function(character) return ("%03d"):format(character:byte()) end)
  return coloured(before .. raw("colour" .. spelt) .. rest:sub(1, at - 1) .. raw("close") .. rest:sub(at))
end

-- An array with a | between its columns, and with its \hline.
local function ruled(columns, body)
  if not columns:find("|") or columns:find("[^lcr| ]") or columns:find("^%s*|") or columns:find("|%s*$") then return nil end
  if columns:find("|%s*|") or body:find("\\begin") then return nil end
  local across, down, row = "", "", 0
  for place in columns:gmatch("()|") do down = down .. select(2, columns:sub(1, place):gsub("%a", "")) .. "x" end
  for line in body:gmatch("(.-)\\\\") do
    if row > 0 and line:find("\\hline") then across = across .. row .. "x" end
    row = row + 1
  end
  if row > 0 and body:match(".*\\\\(.*)"):find("\\hline%s*%S") then across = across .. row .. "x" end
  return "\\begin{pmatrix}" .. raw("ruled" .. down .. "y" .. across) .. body:gsub("\\hline", "") .. "\\end{pmatrix}"
end

-- Typst leaves no room between a value and its condition.
local function spaced_cases(cases)
  return (cases:gsub("([^\\])&%s*", "%1& \\quad "):gsub("\\quad%s+\\quad", "\\quad"))
end

function Math(formula)
  local latex = formula.text:gsub("{aligned}%[t%]", "{aligned}")
  if is_typst then latex = latex:gsub("\\begin{array}%s*{([^{}]*)}(.-)\\end{array}", ruled) end
  -- In MathML, pandoc slants bold letters.
  if is_mathml then latex = plain_signs(coloured(latex)):gsub("\\mathbf%s+(%a)", "\\mathbf{%1}"):gsub("\\mathbf%s*({%a+})", "\\textbf%1") end
  local lost = (is_typst or is_html) and (latex:match(is_html and "\\color%f[%A]" or "\\color%s*%[") or latex:match("\\begin{array}%s*{[^}]*|[^}]*}"))
  if lost then error("only pdflatex can set " .. lost .. " in a formula: write .tex, or use the pdflatex engine", 0) end
  for _, name in ipairs(is_html and OPERATORS or {}) do
    local operator = "(\\" .. name .. ")"
    latex = latex:gsub("([%w})]) ?" .. operator .. "%f[%A]", "%1\\,%2"):gsub(operator .. " ", "%1\\,")
  end
  if is_typst then
    latex = blocks_as_arrays(latex)
    for _, pair in ipairs(FOR_TYPST) do latex = latex:gsub(pair[1], pair[2]) end
    latex = scripts_apart(plain_signs(coloured(latex))):gsub("\\begin{[dr]?cases}.*\\end{[dr]?cases}", spaced_cases)
  end
  return pandoc.Math(formula.mathtype, latex)
end
