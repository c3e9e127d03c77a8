_target_: coevo.phases.mining.MiningPhase
kind: mining
