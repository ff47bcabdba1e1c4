-- The first filter for a handout's web page. It keeps the labels and references that the next ones turn into numbers.
local function anchor(label) return pandoc.Span({}, { id = label }) end

local function is_reference(inline) return inline.t == "Link" and inline.attributes["reference"] end

-- The word that is tied to a number, as in Theorem~3, joins its link.
local function references(inlines)
  for place, link in ipairs(inlines) do
    if is_reference(link) then
      local before, content = inlines[place - 1], pandoc.Inlines { link }
      if before and before.t == "Str" and before.text:find("^%u%l+\u{a0}$") then
        content:insert(1, before)
        inlines[place - 1] = pandoc.Str("")
      end
      inlines[place] = pandoc.Span(content, { refers = link.attributes["reference"] })
    end
  end
  return inlines
end

local function formula(math)
  local inlines = pandoc.Inlines {}
  for label in math.text:gmatch("\\label%s*{(.-)}") do inlines:insert(anchor(label)) end
  return inlines .. { math }
end

local function heading(header)
  if header.identifier ~= "" then header.content:insert(anchor(header.identifier)) end
  return header
end

local function figure(block) return pandoc.Div(block, { id = block.identifier, class = "figure" }) end

return { { Inlines = references }, { Math = formula, Header = heading, Figure = figure } }
