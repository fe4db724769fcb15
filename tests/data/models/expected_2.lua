-- What each model of format version 2 in this folder gave for the rows of `query` when it was
-- saved. Neither the files nor these values ever change.
return {
  query = "b,a,ward\n4.5,2.25,east\n2,4.5,west\n",
  models = {
    {
      name = "kernel_ridge_2",
      distance = 2.4077105,
      predict = { "x", "z" },
      probabilities = { 0.12588809, 0.032379393, 0.84173252 },
      neighbors = { { "case24", "case12" }, { "case20", "case35" } },
      importance = 0.51064494,
    },
    {
      name = "kernel_ridge_product_2",
      distance = 0.086615273,
      predict = { 11.583834, 10.918047 },
      neighbors = { { "case24", "case12" }, { "case20", "case32" } },
      importance = 0.46879302,
    },
    {
      name = "kernel_ridge_blocks_2",
      distance = 0.12834407,
      predict = { 11.637138, 10.626619 },
      neighbors = { { "case24", "case12" }, { "case32", "case20" } },
      importance = 0.42391346,
    },
    {
      name = "blend_2",
      distance = 3.6486299,
      predict = { "x", "z" },
      probabilities = { 0.26337791, 0.014770394, 0.7218517 },
      neighbors = { { "case24", "case12" }, { "case20", "case32" } },
      importance = 0.52682571,
    },
    {
      name = "blend_targets_2",
      distance = 2.736365,
      predict = { 12.969485, 10.378543 },
      importance = 0.48436012,
    },
    {
      name = "expand_2",
      distance = 2.0205047,
      predict = { 12.666333, 15.432333 },
      neighbors = { { "case24", "case12" }, { "case20", "case35" } },
      importance = 0.29708231,
    },
    {
      name = "rml_targets_2",
      distance = 0.82437785,
      predict = { 10.914792, 10.090414 },
      importance = 0.55888057,
    },
    {
      name = "clean_2",
      distance = 1.3360496,
      predict = { "x", "z" },
      probabilities = { 0.32857143, 0.085714286, 0.58571429 },
      neighbors = { { "case24", "case4" }, { "case32", "case5" } },
      importance = 0.52491608,
    },
    {
      name = "index_2",
      distance = 1.9351455,
      neighbors = { { "case12", "case24" }, { "case32", "case29" } },
      same = 0.2134345,
      importance = 0.20443277,
    },
    {
      name = "encode_2",
      query = "a,note,shop,buyer,opened\n1.2,the parcel is late,S3,B3,2024-05-06\n"
        .. "1.9,reset it,new,B7,2024-11-30\n",
      distance = 6.6799475,
      predict = { "x", "z" },
      probabilities = { 0.072222222, 0.094444444, 0.83333333 },
      neighbors = { { "case57", "case44" }, { "case4", "case59" } },
      importance = 0.52728982,
    },
  },
}
