-- Turns Sphinx's single HTML page into the body of the Typst report.

local function typst(text) return pandoc.RawBlock("typst", text) end

local function wrapped(opening, blocks)
  return pandoc.Blocks({ typst(opening .. "[") }) .. blocks .. pandoc.Blocks({ typst("]") })
end

-- Sphinx's navigation is outside the main division, and folded code is for the HTML alone.
local function without_code(blocks)
  local kept, folded = pandoc.Blocks({}), false
  for _, block in ipairs(blocks) do
    local html = block.t == "RawBlock" and block.text or ""
    folded = folded or html:match("^<details") ~= nil
    if not folded then kept:insert(block) end
    folded = folded and html:match("^</details") == nil
  end
  return kept
end

local targets = {}

local function note_target(link) targets[link.target:match("#([^#]*)$") or ""] = true end

-- Only ids that something links to are kept, since Sphinx repeats the others across pages.
local function label(element)
  local id = element.identifier
  element.identifier = ""
  if id == "" or not targets[id] then return "" end
  targets[id] = nil
  return '#metadata(none)#label("' .. id .. '")'
end

local function Div(div)
  local blocks, mark = div.content, label(div)
  if div.classes:includes("claim") then
    blocks = wrapped('#claim("' .. div.classes[2] .. '")', blocks)
  elseif div.classes:includes("source") then
    blocks = wrapped("#source", blocks)
  elseif div.classes:includes("contents-here") then
    blocks = pandoc.Blocks({ typst("#contents()") })
  end
  blocks:insert(1, typst(mark))
  return blocks
end

local function Span(span)
  if span.classes:includes("sig-name") then return pandoc.Strong(span.content) end
  return pandoc.Inlines({ pandoc.RawInline("typst", label(span)) }) .. span.content
end

local function Header(header)
  return { header, typst(label(header)) }
end

local function Link(link)
  local id = link.target:match("#([^#]*)$")
  if link.target:match("^https?:") then return nil end
  if not id or id == "" then return link.content end
  local word, colour = pandoc.utils.stringify(link), "blue"
  if word == "holds" or word == "refuted" or word == "inconclusive" then colour = "colours." .. word end
  local opening = '#link(label("' .. id .. '"), text(fill: ' .. colour .. ")["
  return pandoc.Inlines({ pandoc.RawInline("typst", opening) })
    .. link.content
    .. { pandoc.RawInline("typst", "])") }
end

-- pandoc spaces a bare | as a relation, and drops \tag, which carries the paper's numbers.
local function Math(math)
  math.text = math.text:gsub("\\[lr]vert ?", "|"):gsub("|([^|]+)|", "\\left|%1\\right|")
  local tag = math.text:match("\\tag{(.-)}")
  if not tag then return math end
  math.text = math.text:gsub("\\tag{.-}", "")
  return { pandoc.RawInline("typst", '#tagged("' .. tag .. '")['), math, pandoc.RawInline("typst", "]") }
end

local function Table(element)
  for _, column in ipairs(element.colspecs) do column[1], column[2] = pandoc.AlignLeft, nil end
  element.identifier = ""
  if #element.bodies[1].body > 12 then return element end
  return wrapped("#block(breakable: false, width: 100%)", pandoc.Blocks({ element }))
end

local function Figure(figure)
  figure.identifier = ""
  return figure
end

return {
  { Blocks = without_code },
  { Link = note_target },
  { Div = Div, Span = Span, Header = Header, Link = Link, Math = Math, Table = Table, Figure = Figure },
}
