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

-- Item i, j is 1 / (values[j] - values[i]), or 0 where the two are equal.
local function inverse_gaps(values)
  local gaps = values:t() - values
  return gaps:where(1 / gaps, 0)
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
  local turn = (overlap - overlap:t()):times(inverse_gaps(values ^ 2)):times(values:t())
  local outside = #u > #values and (g - u * overlap) / values:t() or 0
  return (u * turn + outside) * vt
end

algebra.svd = {
  run = as_list "svd",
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

---- Functions of a symmetric matrix, through its eigenvalues (Daleckii and Krein)

-- Closer eigenvalues than this, for their size, take the slope in place of a divided difference.
-- Either way about ten digits are right.
local CLOSE = 1e-5

-- `curve` maps the eigenvalues to their images and slopes, and to the scale of its own bends.
local function spectral(name, curve)
  local function run(a, power)
    local decomposed, values, vectors = pcall(matrix.eigh, a)
    -- The plain method judges a matrix that is not positive definite, and a bad power.
    local usual = decomposed and (name == "expm" or values[1] > 0)
      and (name ~= "powm" or math.type(power))
    local result = not usual and matrix[name](a, power)
    if not decomposed then
      error(values, 0)
    end
    local images, slopes, scale = curve(values, power)
    return result or product("ABT", vectors:times(images:t()), vectors),
      { values, vectors, images, slopes, scale }
  end
  local function gradient(g, saved)
    local values, vectors, images, slopes, scale = table.unpack(saved)
    local gaps = values - values:t()
    local differences = gaps:abs():greater(CLOSE * scale)
      :where((images - images:t()) / gaps, (slopes + slopes:t()) / 2)
    return sandwich(vectors, (product("ATB", vectors, g) * vectors):times(differences), vectors)
      :sym()
  end
  return { run = run, gradient }
end

local function power_curve(values, power)
  return values ^ power, power * values ^ (power == 0 and 0 or power - 1), values:abs()
end

algebra.expm = spectral("expm", function(values) return values:exp(), values:exp(), 1 end)
algebra.logm = spectral("logm", function(values) return values:log(), 1 / values, values end)
algebra.sqrtm = spectral("sqrtm", function(values) return power_curve(values, 0.5) end)
algebra.powm = spectral("powm", power_curve)

return algebra
