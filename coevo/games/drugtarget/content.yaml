# Every name is invented. In a profile, 1 is the best for a drug, so `safety` is 1 − toxicity.
# `seems` is what all but the experiments read in place of the true value.
written:
  clear_winner:
    target: Velkin-2
    disease: Orrin lung fever
    profile: {expression: 0.90, druggability: 0.85, selectivity: 0.80, safety: 0.85, precedent: 0.75}
  first_in_class:
    target: Dovarin-5
    disease: Maddow skin rash
    profile: {expression: 0.85, druggability: 0.70, selectivity: 0.75, safety: 0.70, precedent: 0.45}
  hidden_pocket:  # the screen misses a pocket that the bench finds
    target: Quellase-9
    disease: Tarn joint stiffness
    profile: {expression: 0.80, druggability: 0.70, selectivity: 0.75, safety: 0.80, precedent: 0.65}
    seems: {druggability: 0.25}
  toxic_favourite:
    target: Brannex-1
    disease: Selby nerve tremor
    profile: {expression: 0.95, druggability: 0.90, selectivity: 0.70, safety: 0.10, precedent: 0.80}
  smooth_surface:
    target: Ostrelin-4
    disease: Harrow blood disorder
    profile: {expression: 0.85, druggability: 0.10, selectivity: 0.50, safety: 0.70, precedent: 0.20}
  bystander:  # abundant in the disease, and no cause of it
    target: Pellador-7
    disease: Winslet gut swelling
    profile: {expression: 0.15, druggability: 0.80, selectivity: 0.75, safety: 0.80, precedent: 0.60}
    seems: {expression: 0.85}

targets: [Arlin, Borvex, Caldor, Dremin, Elvor, Fennik, Galtor, Hesper, Ilvane, Jorrin, Kestrin, Lomar,
  Marvex, Norlin, Ombrel, Parvin, Rendal, Sorbin, Talvor, Ulmin, Varnel, Wexin, Yarrin, Zelmar]
diseases: [Alder fever, Birch palsy, Cedar rash, Dune cough, Elm tremor, Fern fatigue, Glen swelling,
  Heath fever, Iris palsy, Juniper rash, Kelp cough, Larch tremor, Moss fatigue, Nettle swelling,
  Oak fever, Pine palsy, Reed rash, Sage cough]
