-- Each outermost quotation becomes HTML of its own, for Moodle and its MathJax filter. The result is a list in JSON.

-- Commands that pandoc and LaTeX's packages know, and MathJax as Moodle sets it up does not.
local RESPELT = {
  bm = "\\boldsymbol", mathbbm = "\\mathbb", mathds = "\\mathbb", ensuremath = "", symbf = "\\boldsymbol",
  coloneqq = "\\mathrel{:=}", coloneq = "\\mathrel{:=}", Coloneqq = "\\mathrel{::=}", eqqcolon = "\\mathrel{=:}",
  emph = "\\textit", textnormal = "\\textrm", textup = "\\textrm", mathnormal = "\\mathit", allowbreak = "",
  llbracket = "[\\![", rrbracket = "]\\!]",
}
local REQUIRED = { cancel = "cancel", bcancel = "cancel", xcancel = "cancel" }

-- Within the words of a formula MathJax prints the backslash of \% too, so such a sign is moved out of them.
local function signs_outside(command, words)
  if words:find("[{}$]", 2) < #words then return nil end
  local moved, count = words:gsub("\\[_&%%#]", "}%0" .. command .. "{")
  return count > 0 and "{" .. command .. moved .. "}" or nil
end

local function for_mathjax(formula)
  local latex = formula.text:gsub("\\textcolor%s*(%b{})%s*(%b{})", "{\\color%1%2}"):gsub("{dcases}", "{cases}")
  latex = latex:gsub("\\(\\?%a*)", function(name)
    return RESPELT[name] or REQUIRED[name] and ("\\require{%s}\\%s"):format(REQUIRED[name], name)
  end)
  return pandoc.Math(formula.mathtype, (latex:gsub("(\\text%a*)(%b{})", signs_outside)))
end

-- A command that nothing defines would reach the students in red. Writing MathML reports it.
local function check(formula)
  formula.text = formula.text:gsub("\\tag%*?%b{}", ""):gsub("\\textcolor%s*%b{}", ""):gsub("\\color%s*%b{}", "")
  pandoc.write(pandoc.Pandoc { pandoc.Plain { formula } }, "html", { html_math_method = "mathml" })
end

-- MathJax starts at \( \[ $$ \begin and \ref, but not if an element ends in the middle of the mark.
local function inert(word)
  if not word.text:find("[\\$]") then return nil end
  local parts = pandoc.Inlines {}
  for plain, mark in word.text:gmatch("([^\\$]*)([\\$]?)") do
    parts:insert(pandoc.Str(plain))
    if mark ~= "" then parts:insert(pandoc.RawInline("html", "<span>" .. mark .. "</span>")) end
  end
  return parts
end

-- Moodle does not clean the text of a question, so nothing in it may run. A listing's options would become attributes.
local function safe_link(link)
  local scheme = (link.target:match("^(%a+):") or ""):lower()
  return (scheme == "http" or scheme == "https" or scheme == "mailto") and pandoc.Link(link.content, link.target) or link.content
end

local function bare(code) return pandoc[code.t](code.text) end

local function picture_refused(image) error("a quiz cannot take in the picture " .. image.src, 0) end

-- The classes are those of Moodle's themes, and the box lets a wide table scroll on a phone.
local function styled(grid)
  grid.classes = { "table", "w-auto" }
  return pandoc.Div(grid, { style = "overflow-x: auto" })
end

-- The prefix keeps apart the footnotes of questions that share a page.
local function html(blocks, prefix)
  blocks:walk { Math = check, Image = picture_refused }
  blocks = blocks:walk { Math = for_mathjax, Str = inert, Table = styled, Link = safe_link, Code = bare, CodeBlock = bare }
  return pandoc.write(pandoc.Pandoc(blocks), "html", { html_math_method = "mathjax", wrap_text = "none", identifier_prefix = prefix })
end

function Pandoc(document)
  local pieces = document.blocks:filter(function(block) return block.t == "BlockQuote" end)
  local written = pieces:map(function(piece, number) return html(piece.content, ("piece%d-"):format(number)) end)
  return pandoc.Pandoc { pandoc.RawBlock("markdown", pandoc.json.encode(written)) }
end
