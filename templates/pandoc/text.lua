-- The last filter: what is still unresolved is an error, and text stays text.
local is_typst, is_html = FORMAT == "typst", FORMAT:match("html")
local COLOURS = {
  red = "ff0000", green = "00ff00", blue = "0000ff", cyan = "00aeef", magenta = "ec008c", yellow = "fff200", black = "000000",
  white = "ffffff", gray = "808080", darkgray = "404040", lightgray = "bfbfbf", brown = "bf8040", lime = "bfff00",
  olive = "808000", orange = "ff8000", pink = "ffbfbf", purple = "bf0040", teal = "008080", violet = "800080",
}

local function typst(code) return pandoc.Inlines { pandoc.RawInline("typst", code) } end

local function refuse(what)
  error("only pdflatex can set " .. what .. ": write .tex, or use the pdflatex engine", 0)
end

local function citation_refused(citation) refuse("\\cite{" .. citation.citations[1].id .. "}") end

local function picture_refused(image)
  if is_typst then error("a PDF cannot take in the picture " .. image.src .. ": write .tex, and compile it yourself", 0) end
end

local function resolved(link)
  if link.target:find("^symcal:") then refuse("\\" .. link.target:sub(8) .. " in this place") end
  local label = link.attributes["reference"]
  if not label then return nil end
  local number = pandoc.utils.stringify(link.content)
  if number:find("^%[") then error("nothing that is numbered has the label " .. label, 0) end
  return pandoc.Str(link.attributes["reference-type"] == "eqref" and "(" .. number .. ")" or number)
end

-- Pandoc passes over \definecolor, so it is looked up in the source.
local function defined(name)
  local file <close> = io.open(PANDOC_STATE.input_files[1])
  for each, model, value in file:read("a"):gmatch("\\definecolor%s*{(.-)}%s*{(.-)}%s*{(.-)}") do
    local scale = ({ rgb = 255, RGB = 1 })[model]
    if each == name and model == "HTML" then return value:match("^%x%x%x%x%x%x$") end
    if each == name and scale then
      return (value:gsub("[%s,]*([%d.]+)%s*", function(part) return ("%02x"):format(math.floor(part * scale + 0.5)) end))
    end
  end
  return COLOURS[name]
end

-- In xcolor, red!30!blue is 30% red and the rest blue, and red!30 is mixed with white.
local function paint(colour)
  local first, share, second = colour:match("^(.+)!(%d+)!?(%a*)$")
  if first then
    local mixture = is_html and "color-mix(in srgb, %s %d%%, %s %d%%)" or "color.mix((%s, %d%%), (%s, %d%%), space: rgb)"
    return mixture:format(paint(first), share, paint(second == "" and "white" or second), 100 - share)
  end
  return (is_html and "#%s" or 'rgb("%s")'):format((defined(colour) or refuse("the colour " .. colour)):match("^%x*"))
end

local function coloured(span)
  local kind, colour = (span.attributes.style or ""):match("^(%a*%-?)color: (.*)$")
  if is_html then
    span.attributes.style = colour and kind .. "color: " .. paint(colour) or nil
    return span
  end
  if not (is_typst and colour) then return span.content end
  local head = ("#%s(fill: %s)["):format(kind == "" and "text" or "highlight", paint(colour))
  return typst(head) .. span.content .. typst("];")
end

-- Pandoc escapes a mark where it expects Typst to read it as markup, which misses "1." or "- " after a bracket.
local function escaped(word)
  if is_typst and word.text:find("[!-/:-@[-`{-~\128-\255]") then
    return typst((word.text:gsub("[!-/:-@[-`{-~]", "\\%0")))
  end
end

-- The marks that formulas.lua left.
local CODE = {
  { 'vec%("symcal', 'vec(delim: "(", "symcal' }, { 'delim: "%(", "symcalbare"', "delim: #none, " },
  { 'delim: "%(", "symcalflush"', "delim: #none, align: #left, gap: #0.6em, " },
  { 'delim: "%(", "symcalbrace"', 'delim: #("{", none), align: #left, gap: #0.6em, ' },
  { 'delim: "%(", "symcalruled(%w*)y(%w*)"', function(down, across)
    return ("delim: #none, gap: #0.7em, augment: #(vline: (%s), hline: (%s)), "):format(down:gsub("x", ","), (across:gsub("x", ",")))
  end },
  { '"symcalcolour(%d*)"', function(spelt) return ("text(fill: #%s, "):format(paint((spelt:gsub("...", string.char)))) end },
  { '"symcallimits"', "limits(" }, { '"symcalclose"', ")" },
  { '"symcalcomma"', 'class("normal", comma)' },
  { '"symcalbar"', 'class("normal", bar.v)' }, { '"symcalnorm"', 'class("normal", bar.v.double)' }, { '"symcaland"', "amp" },
}

local function coloured_mathml(formula)
  local code = pandoc.write(pandoc.Pandoc { pandoc.Plain { formula } }, "html", { html_math_method = "mathml", wrap_text = "none" })
  if not code:find("^<math") then return nil end -- The writer will say why.
  code = code:gsub("<annotation.*</annotation>", ""):gsub("<mrow>(<mi[^>]*>symcal%w+</mi>)<mo>&#8289;</mo></mrow>", "%1")
  code = code:gsub("<m[io][^>]*>symcalclose</m.>", "</mrow>"):gsub("<m[io][^>]*>symcalcolour(%d*)</m.>", function(spelt)
    return ('<mrow style="color: %s">'):format(paint((spelt:gsub("...", string.char))))
  end)
  return pandoc.RawInline("html", code)
end

local function with_code(formula)
  if is_html and formula.text:find("{symcalcolour") then return coloured_mathml(formula) end
  if not (is_typst and formula.text:find("{symcal")) then return nil end
  local code = pandoc.write(pandoc.Pandoc { pandoc.Plain { formula } }, "typst", { wrap_text = "none" })
  if not code:find("^%$") then return nil end -- The writer will say why.
  for _, pair in ipairs(CODE) do code = code:gsub(pair[1], pair[2]) end
  if code:find("symcal%w+") then refuse("this formula: " .. formula.text:gsub("\\operatorname{symcal%w+}", " ")) end
  return typst((code:gsub("%s+$", "")))
end

local function with_quotes(quoted)
  if not is_typst then return nil end
  local is_double = quoted.quotetype == "DoubleQuote"
  return typst(is_double and "“" or "‘") .. quoted.content .. typst(is_double and "”" or "’")
end

return {
  { Cite = citation_refused, Image = picture_refused, Link = resolved },
  { Span = coloured, Str = escaped, Math = with_code, Quoted = with_quotes },
}
