-- The derivatives of linear algebra (Giles, 2008; Seeger et al., 2017), as toise.Rule describes.
-- The gradient of a function of a symmetric matrix is symmetric.
local core = require "toise.core"

local matrix, product = require "toise.autodiff.methods", core.product

-- u m v^T
local function sandwich(u, m, v)
  return product("ABT", u * m, v)
end

-- Ones below the diagonal, and halves on it.
local function lower_half(order)
  local i = core.range(1, order)
  return i:greater(i:t()) + core.eye(order) / 2
end

local ROUNDING = 1e-14

-- Item i, j is 1 / (values[j] - values[i]), or 0 where the two are equal but for rounding.
-- toise.autodiff.ties finds what that leaves out.
local function inverse_gaps(values)
  local gaps = values:t() - values
  return gaps:abs():greater(ROUNDING * values:abs():maximum(values:abs():t())):where(1 / gaps, 0)
end

-- A list of numbers is a column to `solve`, and a row to every other method.
local function solve_for(a, b)
  local column = #b == 1 and #a > 1 and b:t() or b
  return a:solve(column)
end

local function as_list(name)
  return function(a)
    return { matrix[name](a) }
  end
end

local algebra = {
  trace = { function(g, _, a) return g * core.eye(#a) end },
  sym = { function(g) return g:sym() end },
  inverse = { function(g, y) return -product("ABT", product("ATB", y, g), y) end },
  logdet = { function(g, _, a) return g * a:inverse() end },
  solve = {
    run = solve_for,
    function(g, y, a) return product("ABT", a:t():solve(-g), y) end,
    function(g, _, a, b) return a:t():solve(g):reshape(b:shape()) end,
  },
  cholesky = {
    function(g, lower)
      local inverse = lower:inverse():t()
      return sandwich(inverse, product("ATB", lower, g):times(lower_half(#g)), inverse):sym()
    end,
  },
}

-- The cofactors, from the singular values: unlike det(a) a^-T, they exist for a singular matrix.
algebra.det = {
  function(g, _, a)
    local u, values, vt = a:svd()
    local others = core.ones(1, #a)
    for i = 1, #a do
      others = others:times(core.filled(others, values[i]):set(1, i, 1))
    end
    return g * (u * vt):det() * u:times(others) * vt
  end,
}

-- About a row of b, as in the forward pass, so that a common shift costs no digits.
local function pull(g, a, b)
  local origin = b:row(1)
  return 2 * (g:sum(2):times(a - origin) - g * (b - origin))
end

algebra.distance2 = {
  function(g, _, a, b) return b and pull(g, a, b) or pull(g + g:t(), a, a) end,
  function(g, _, a, b) return pull(g:t(), b, a) end,
}

---- Decompositions

algebra.eigh = {
  run = as_list "eigh",
  spectrum = 1,
  results = {
    { function(g, y) return product("ABT", y[2]:times(g:t()), y[2]) end },
    {
      function(g, y)
        local values, vectors = table.unpack(y)
        local turn = product("ATB", vectors, g):times(inverse_gaps(values))
        return sandwich(vectors, turn:sym(), vectors)
      end,
    },
  },
}

-- For a = u diag(values) v^T: the gradient in a, from the gradient g in u.
local function from_singular_vectors(g, u, values, vt)
  local overlap = product("ATB", u, g)
  -- s_j / (s_j^2 - s_i^2), without the squares, which could overflow or vanish.
  local shares = values:t():where(values:t() / (values:t() + values), 0)
  local turn = (overlap - overlap:t()):times(inverse_gaps(values)):times(shares)
  local outside = #u > #values and values:t():where((g - u * overlap) / values:t(), 0) or 0
  return (u * turn + outside) * vt
end

algebra.svd = {
  run = as_list "svd",
  spectrum = 2,
  falling = true,
  results = {
    { function(g, y) return from_singular_vectors(g, y[1], y[2], y[3]) end },
    { function(g, y) return y[1]:times(g:t()) * y[3] end },
    { function(g, y) return from_singular_vectors(g:t(), y[3]:t(), y[2], y[1]:t()):t() end },
  },
}

-- (g + q S) r^-T, where S is the symmetric matrix with the lower triangle of m.
local function from_qr(g, m, q, r)
  local lower = m:times(lower_half(#r))
  return r:solve((g + q * (lower + lower:t())):t()):t()
end

algebra.qr = {
  run = as_list "qr",
  results = {
    { function(g, y) return from_qr(g, -product("ATB", g, y[1]), y[1], y[2]) end },
    { function(g, y) return from_qr(0, product("ABT", y[2], g), y[1], y[2]) end },
  },
}

---- Functions of a symmetric matrix, whose derivatives are in C

for _, name in ipairs{ "expm", "logm", "sqrtm", "powm" } do
  algebra[name] = {
    run = function(a, power) return core.spectral(a, power, name) end,
    function(g, saved) return core.spectral_gradient(g, saved) end,
  }
end

return algebra
