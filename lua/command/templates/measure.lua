-- A measure scores a model on test rows. It is 1 at best, unless it has `lower_is_better`.
local toise = require "toise"

return toise.define.measure{
  name = "PLUGIN_NAME",
  help = "The recall of the class that is found least",

  score = function(model, data)
    local right, labels = {}, data:labels()
    for row, label in ipairs(model:predict(data)) do
      right[row] = label == labels[row] and 1 or 0
    end
    local found = toise.matrix(right) * data:indicators()
    local sizes = toise.matrix(data.class_sizes)
    return sizes:where(found / sizes:maximum(1), 1):min()
  end,
}
