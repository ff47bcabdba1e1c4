-- The last filter for a handout's web page: links, contents and proofs that fold. Nothing in it may run or be fetched.
local SCHEMES, FEWEST_LISTED = { http = true, https = true, mailto = true }, 3
local labels, entries = {}, pandoc.List {}

local function html(code) return pandoc.RawBlock("html", code) end

-- The prefix keeps a label apart from the names of sections and footnotes.
local function name_of(label)
  return "ref-" .. label:gsub("[^%w:.-]", function(character) return ("_%02x"):format(character:byte()) end)
end

local function labelled(element)
  if element.identifier == "" then return nil end
  local label = element.identifier
  element.identifier, labels[label] = labels[label] and "" or name_of(label), true
  return element
end

local function linked(content, label) return labels[label] and pandoc.Link(content, "#" .. name_of(label)) or content end

local function safe_link(link)
  if link.target:find("^#") then return linked(link.content, link.target:sub(2)) end
  local scheme = link.target:match("^([^/?#]*):")
  return (not scheme or SCHEMES[scheme:lower()]) and pandoc.Link(link.content, link.target) or link.content
end

local function reference(span) return span.attributes.refers and linked(span.content, span.attributes.refers) end

-- The options of a listing would become attributes, such as onclick.
local function bare(code) return pandoc[code.t](code.text) end

local function picture(image)
  if not image.src:find("^symcal%-plot%-%d+%.svg$") then error("one file cannot take in the picture " .. image.src, 0) end
end

-- Pandoc opens a proof with its name in italics.
local function folded(proof)
  if not proof.classes:includes("proof") then return nil end
  local first, name = proof.content[1], pandoc.Inlines "Proof."
  if first and first.t == "Para" and first.content[1] and first.content[1].t == "Emph" then
    name = first.content:remove(1).content
  end
  local summary = pandoc.Inlines { pandoc.RawInline("html", "<summary>") } .. name .. { pandoc.RawInline("html", "</summary>") }
  return { html("<details open>"), pandoc.Plain(summary), proof, html("</details>") }
end

local function listed(heading)
  if heading.level ~= 2 then return nil end
  heading.identifier = "section-" .. #entries + 1
  local plain = function(element) return element.content end
  local words = heading.content:walk { Link = plain, Span = plain, Note = function() return {} end }
  if words[1] and words[1].t == "Str" and words[1].text:find("^%d+\u{2002}$") then words[1] = pandoc.Span(words[1], { class = "number" }) end
  entries:insert { pandoc.Plain { pandoc.Link(words, "#" .. heading.identifier) } }
  return heading
end

function Pandoc(document)
  local blocks = document.blocks:walk { Div = labelled, Span = labelled, Table = labelled, Image = picture, Code = bare, CodeBlock = bare }
  blocks = blocks:walk { Link = safe_link }:walk { Span = reference, Div = folded, Header = listed }
  blocks = blocks:walk { Table = function(grid) return pandoc.Div(grid, { class = "wide" }) end }
  if #entries >= FEWEST_LISTED then
    local _, place = blocks:find_if(function(block) return block.t ~= "Div" or not block.classes:includes("byline") end, 2)
    local contents = { html '<nav aria-label="Contents">', pandoc.BulletList(entries), html "</nav>" }
    for offset, block in ipairs(contents) do blocks:insert(place + offset - 1, block) end
  end
  return pandoc.Pandoc(blocks, document.meta)
end
