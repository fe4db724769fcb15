-- Covariance matrices of simulated signals: sources of varying loudness, mixed into channels.
local toise = require "toise"

local signals = {}

---@class SignalOptions
---@field count integer
---@field seed integer
---@field channels? integer
---@field samples? integer Of each signal.
---@field unit? number Of the covariances.

---In class k, of two, source k is louder.
---@param options SignalOptions
---@return toise.Matrix[] covariances
---@return string[] labels
function signals.covariances(options)
  local channels, samples = options.channels or 6, options.samples or 100
  local mixing = toise.randn(channels, channels, 1)
  local covariances, labels = {}, {}
  for i = 1, options.count do
    local class, seed = i % 2 + 1, 10000 * options.seed + 2 * i
    local loudness = (toise.randn(1, channels, seed) * 0.5):exp()
    loudness:set(1, 1, class == 1 and 1.4 or 1)
    loudness:set(1, 2, class == 2 and 1.4 or 1)
    local heard = toise.randn(samples, channels, seed + 1):times(loudness) * mixing
    covariances[i] = heard:t() * heard * ((options.unit or 1) / samples)
    labels[i] = tostring(class)
  end
  return covariances, labels
end

---@param options SignalOptions
---@return toise.Data
function signals.data(options)
  return toise.data(signals.covariances(options))
end

return signals
