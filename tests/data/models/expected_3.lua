-- What each model of format version 3 in this folder answered when it was saved. Neither
-- the files nor these values ever change.
-- luacheck: no max line length
return {
  {
    name = "boost_3",
    query = "a,b\n2.5,6\n5,3\n",
    answers = {
      distance = 1.077459,
      probabilities = { { 0.9526477, 0.02193846, 0.02541388 }, { 0.07331088, 0.4384947, 0.4881944 } },
      novelty = { 0.5, 0.9642857 },
    },
  },
  {
    name = "forest_3",
    query = "a,b\n2.5,6\n5,3\n",
    answers = {
      distance = 0.75,
      probabilities = { { 0.8678788, 0.06606061, 0.06606061 }, { 0.7038247, 0.1941808, 0.1019946 } },
      neighbors = { { 16, 19 }, { 16, 19 } },
      novelty = { 0.5, 0.9642857 },
    },
  },
  {
    name = "network_3",
    query = "a,b\n2.5,6\n5,3\n",
    answers = {
      distance = 9.852021,
      probabilities = { { 0.9999995, 1.847401e-07, 3.095823e-07 }, { 1.394767e-06, 0.9999984, 1.73147e-07 } },
      neighbors = { { 19, 10 }, { 14, 23 } },
      novelty = { 0.5, 0.9642857 },
    },
  },
  {
    name = "ratios_3",
    query = "a,b\n2.5,6\n5,3\n",
    answers = {
      distance = 5.590927,
      probabilities = { { 0.9933333, 0.003333333, 0.003333333 }, { 0.003333333, 0.003333333, 0.9933333 } },
      neighbors = { { 1, 2 }, { 3, 1 } },
      novelty = { 0.5, 0.9642857 },
    },
  },
  {
    name = "mapped_3",
    query = "a,b\n2.5,6\n5,3\n",
    answers = {
      distance = 27.53421,
      novelty = { 0.5, 0.9642857 },
    },
  },
  {
    name = "encode_3",
    query = "note,a\nmy parcel is here,3\nan invoice,20\n",
    answers = {
      distance = 1.56135,
      probabilities = { { 0.005, 0.995 }, { 0.995, 0.005 } },
      neighbors = { { 2, 1 }, { 1, 2 } },
      novelty = { 0.9545455, 0.9545455 },
    },
  },
  {
    name = "blend_trends_3",
    query = "a,b\n2.5,6\n5,3\n",
    answers = {
      distance = 3.905125,
      numbers = { { 84.446, 139.5972 } },
      neighbors = { { 79, 92 }, { 117, 110 } },
      interval = { { 70.9775, 97.72934 }, { 123.8606, 155.1174 } },
      novelty = { 0.5229358, 0.9908257 },
    },
  },
  {
    name = "blend_repeats_3",
    query = "a,b\n2.5,6\n5,3\n7,\n",
    answers = {
      distance = 3.905125,
      probabilities = { { 0.3999487, 0.6000513 }, { 0.6500128, 0.3499872 }, { 0.9000128, 0.09998718 } },
      novelty = { 0.9953917, 0.1843318, 0.6958525 },
    },
  },
  {
    name = "directions_3",
    query = "1,-2,1,-2,1,-2,1,-2,1,-2,1,-2,1,-2,1,-2,1,-2,1,-2,1,-2,1,-2,1,-2,1,-2,1,-2,1,-2,1,-2,1,-2,1,-2,1,-2,1,-2,1,-2,1,-2,1,-2,1,-2,1,-2,1,-2,1,-2,1,-2,1,-2,1,-2,0,1\n2,1,2,1,2,1,2,1,2,1,2,1,2,1,2,1,2,1,2,1,2,1,2,1,2,1,2,1,2,1,2,1,2,1,2,1,2,1,2,1,2,1,2,1,2,1,2,1,2,1,2,1,2,1,2,1,2,1,2,1,2,1,1,0\n",
    answers = {
      distance = 0.9281635,
      probabilities = { { 0.75, 0.25 }, { 0.4166667, 0.5833333 } },
      neighbors = { { 63, 31 }, { 25, 24 } },
      novelty = { 0.9827586, 0.9827586 },
    },
  },
  {
    name = "adapter_3",
    query = "1,0.5,-1\n-0.25,2,1\n",
    answers = {
      distance = 1.7693,
      neighbors = { { 14, 20 }, { 18, 17 } },
      novelty = { 0.4736842, 0.8421053 },
    },
  },
  {
    name = "index_3",
    query = "1,0.5,-1\n-0.25,2,1\n",
    answers = {
      distance = 2.795085,
      neighbors = { { 228, 358 }, { 262, 1123 } },
      novelty = { 0.5048616, 0.8623785 },
    },
  },
  {
    name = "tangent_3",
    query = "5,1,1,9\n3,-1,-1,30\n",
    answers = {
      distance = 1.236001,
      probabilities = { { 0.005, 0.995 }, { 0.995, 0.005 } },
      neighbors = { { 2, 1 }, { 1, 2 } },
      novelty = { 0.06666667, 0.2 },
    },
  },
  {
    name = "knn_spd_3",
    query = "5,1,1,9\n3,-1,-1,30\n",
    answers = {
      distance = 1.363104,
      probabilities = { { 0.4166667, 0.5833333 }, { 0.9166667, 0.08333333 } },
      neighbors = { { 16, 9 }, { 11, 3 } },
      novelty = { 0.06666667, 0.2 },
    },
  },
  {
    name = "index_spd_3",
    query = "5,1,1,9\n3,-1,-1,30\n",
    answers = {
      distance = 2.56793,
      neighbors = { { 16, 9 }, { 5, 11 } },
      novelty = { 0.06666667, 0.2 },
    },
  },
  {
    name = "centroid_spd_3",
    query = "5,1,1,9\n3,-1,-1,30\n",
    answers = {
      distance = 1.363104,
      probabilities = { { 0.005, 0.995 }, { 0.995, 0.005 } },
      neighbors = { { 2, 1 }, { 1, 2 } },
      novelty = { 0.06666667, 0.2 },
    },
  },
  {
    name = "kmeans_spd_3",
    query = "5,1,1,9\n3,-1,-1,30\n",
    answers = {
      distance = 1.353726,
      probabilities = { { 0.203, 0.797 }, { 0.995, 0.005 } },
      neighbors = { { 2, 1 }, { 1, 2 } },
      novelty = { 0.06666667, 0.2 },
    },
  },
  {
    name = "clamp_3",
    query = "a,b\n2.5,6\n5,3\n",
    answers = {
      distance = 3.195309,
      numbers = { { 84.446, 109.716 } },
      neighbors = { { 79, 92 }, { 106, 110 } },
      novelty = { 0.587156, 0.5045872 },
    },
  },
  {
    name = "blend_added_3",
    query = "a,b\n2,30.1\n5,3\n",
    answers = {
      distance = 27.26555,
      probabilities = { { 0.4998555, 0.5001445, 3.333333e-13 }, { 0.5001028, 0.4998972, 3.333333e-13 } },
      neighbors = { { 61, 28 }, { 7, 37 } },
      novelty = { 0, 0.9818182 },
    },
  },
  {
    name = "kernel_ridge_3",
    query = "a,b\n2.5,6\n5,3\n",
    answers = {
      distance = 5.106617,
      probabilities = { { 0.9998697, 6.413933e-05, 6.615622e-05 }, { 0.3673204, 0.4208744, 0.2118051 } },
      neighbors = { { 16, 19 }, { 20, 17 } },
      novelty = { 0.5, 0.9642857 },
    },
  },
  {
    name = "blend_trend_level_3",
    query = "a,b\n2.5,6\n5,3\n",
    answers = {
      distance = 3.905125,
      numbers = { { 945.0043, 1114.702 } },
      neighbors = { { 76, 69 }, { 115, 108 } },
      interval = { { 915.3565, 974.8301 }, { 1085.055, 1144.528 } },
      novelty = { 0.8348624, 0 },
    },
  },
  {
    name = "blend_shift_3",
    query = "day,store\n1970-02-28,S3\n1971-03-31,S44\n",
    answers = {
      distance = 2.799571,
      numbers = { { 1.2, 50.93709 } },
      neighbors = { { 3, 10 }, { 142, 134 } },
      interval = { { 0, 51.4 }, { 0.7270927, 101.1371 } },
      novelty = { 0, 0 },
    },
  },
  {
    name = "encode_paydays_3",
    query = "day\n1970-02-28\n1971-03-14\n",
    answers = {
      distance = 3.967463,
      numbers = { { 0.9111111, 0.1111111 } },
      neighbors = { { 58, 30 }, { 199, 198 } },
      novelty = { 0, 0 },
    },
  },
  {
    name = "encode_pairs_3",
    query = "note,a\nmy parcel is here,3\n,0\n",
    answers = {
      distance = 1.41476,
      neighbors = { { 2, 8 }, { 4, 10 } },
      novelty = { 0.9545455, 1 },
    },
  },
}
